// Package shooter is what the flat arena and the one in 3D have in common: scores, respawning, effects, and the HUD.
package shooter
