// What endpoints.go answers. An empty list may be null, and times are in nanoseconds.

interface Room { ID: number; Name: string }

interface Group { Name: string; Bits: number; Costs: { Name: string; Bits: number }[] }

interface FieldRange {
  Field: string; Numeric: boolean; Min: number; Max: number;
  Low: number | null; High: number | null; Clamped: number; Invalid: number;
}

interface Timing { Name: string; Runs: number; Total: number; Longest: number }

interface Finding { Peer: number; Tick: number; Entity: number; Component: string; Field: string }
interface Misprediction extends Finding { Predicted: string; Actual: string; Input: 0 | 1 | 2 }
interface Offence extends Finding { Rule: 0 | 1 | 2 | 3; System: string; Source: string; Count: number; First: string; Second: string }

interface GameReport {
  Game: string; Tick: number; TickRate: number; Seconds: number;
  Sent: Group[] | null; Received: Group[] | null; Ranges: FieldRange[] | null;
  Stages: Timing[] | null; Systems: Timing[] | null;
  Mispredictions: Misprediction[] | null; Offences: Offence[] | null;
}

interface Listing<T> { Total: number; From: number; Items: T[] }

interface Sample { RTT: number; Loss: number; Sent: number; Received: number }

interface Peer {
  Peer: number; Name: string; Transport: string; State: string;
  Samples: Sample[]; Inputs: number; LateInputs: number;
}

interface Entity {
  ID: number; Owner: number; Kind: string; OwnerName: string;
  Components: { Name: string; Authority: string; Fields: [string, string][] | null }[];
}
