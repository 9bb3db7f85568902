// Package inspect explains a running game: where its bytes and its time go, which numbers its fields
// really hold, and why a client's predictions were corrected. It costs nothing until an inspector is started.
//
//   - Start and stop inspecting: [Server], [Client], [Inspector.Stop]
//   - Read or print the findings, as in a test: [Inspector.Report], [Report]
//   - Find systems that break the rules of prediction: [Options.CheckSystems]
//   - Show inspectors in a browser: [Handler]
package inspect
