// Package terminal draws the progress bars of the demo's commands.
package terminal
