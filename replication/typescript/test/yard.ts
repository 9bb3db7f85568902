// Written by oyako-types from the server's schema. Run that again when the game changes.

export interface Game {
  name: "yard";
  kinds: "\"; spark */" | "player" | "sign";
  written: "Aim" | "Badge" | "Keys";
  components: {
    "Aim": { "Angle": number; "Look": { "X": number; "Y": number; "Z": number; "W": number } };
    "Badge": { "Friend": number; "Items": { [key: string]: number }; "Rank": number; "Slots": (number)[]; "Text": string };
    "Body": { "Jumps": number; "LastTick"?: number; "Pos": { "X": number; "Y": number }; "Turned": number };
    "Gauge": { "Level": number };
    "Keys": { "Jump": boolean; "Move": { "X": number; "Y": number }; "Turn": number };
    "Score": number;
    "Spinner": { "Angle": number; "Phase": number; "Rotation": (number)[] };
    "__proto__": Record<string, never>;
  };
  messages: {
    "Count": { "N": number };
    "Note": Recursive1;
    "Wave": { "At": number };
  };
  requests: {
    "Order": { question: { "What": string; "Amount": number }; answer: string };
    "Report": { question: Record<string, never>; answer: { "Inputs": number; "LateInputs": number; "Players": number; "Counts": (number)[]; "Connections": (boolean)[]; "SeenX": (number)[]; "OwnX": (number)[]; "Badge": { "Text": string; "Rank": number; "Items": { [key: string]: number }; "Slots": Uint8Array; "Friend": number }; "Angle": number } };
    "Sum": { question: { "A": number; "B": number }; answer: number };
  };
}

type Recursive1 = { "Text": string; "Tags": { [key: string]: string }; "Data": Uint8Array; "At": Date; "Big": number | bigint; "Parts": (Recursive1)[] };
