//go:build !js

package room

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// The limits of a name. The page's name.js has the same.
const (
	maxNameLength = 14 // characters as a reader counts them: grapheme clusters
	maxNameBytes  = 64 // the games' maxlen, and no more than the lobby accepts
)

// cleanName makes a name one short line of visible characters. An empty one becomes "Guest".
func cleanName(name string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(name, " "), separatesWords)
	words = slices.DeleteFunc(words, func(word string) bool { return uniseg.StringWidth(word) == 0 })
	return cmp.Or(strings.TrimSpace(cutName(strings.Join(words, " "))), "Guest")
}

// separatesWords reports whether a rune is a space, or cannot be shown and so counts as one.
func separatesWords(r rune) bool {
	isJoiner := r == '\u200c' || r == '\u200d' // these shape Persian and Indic words, and join emoji
	isFlagTag := r >= 0xe0020 && r <= 0xe007f  // these spell a flag such as Scotland's
	isEmoji := r >= 0x1f300 && r <= 0x1faff    // also one that is newer than Go's tables
	return r == ' ' || !unicode.IsPrint(r) && !isJoiner && !isFlagTag && !isEmoji
}

// cutName returns as many whole characters from the start of a name as both limits allow.
func cutName(name string) string {
	end := 0
	characters := uniseg.NewGraphemes(name)
	for count := 0; count < maxNameLength && characters.Next(); count++ {
		_, to := characters.Positions()
		if to > maxNameBytes {
			break
		}
		end = to
	}
	return name[:end]
}
