//go:build !js

package room

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	persian  = "علی\u200cرضا"
	family   = "👨\u200d👩\u200d👧\u200d👦" // 25 bytes
	scotland = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
)

func TestANameIsOneShortVisibleLine(t *testing.T) {
	for given, shown := range map[string]string{
		"":                        "Guest",
		" \t\u200b":               "Guest",
		"\u200d\u200c":            "Guest",
		"  a\nb\x1b[2J":           "a b [2J",
		"a\xffb":                  "a b",
		"\u202eright to left":     "right to left",
		"<b>bold</b>":             "<b>bold</b>",
		strings.Repeat("親子", 100): strings.Repeat("親子", 7),
	} {
		assert.Equal(t, shown, cleanName(given))
	}
}

func TestANameWithinTheLimitsStaysAsTyped(t *testing.T) {
	for _, name := range []string{persian, family + " Ann", scotland, "Abcdefghijklmn", strings.Repeat("e\u0301", 14), strings.Repeat("🙂", 14)} {
		assert.Equal(t, name, cleanName(name))
	}
}

func TestANameIsCutBetweenCharacters(t *testing.T) {
	for given, shown := range map[string]string{
		strings.Repeat("e\u0301", 15):       strings.Repeat("e\u0301", 14),
		strings.Repeat(family, 3):           strings.Repeat(family, 2),
		"Ab" + strings.Repeat("\u0301", 40): "A",
		"A" + strings.Repeat("\u0301", 40):  "Guest",
	} {
		assert.Equal(t, shown, cleanName(given))
	}
}
