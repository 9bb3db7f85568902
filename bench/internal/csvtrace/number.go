package csvtrace

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

var (
	errNoNumber  = errors.New("is not a plain number; write one such as 12 or -12, or remove a row or column of text")
	errFraction  = errors.New("has a fraction; scale the column to a finer unit, such as centimetres, and round it")
	errAmbiguous = errors.New("is ambiguous, as the mark may set off thousands or decimals; write whole numbers without either")
	errRounded   = errors.New("may have lost digits to its exponent; write the number in full")
)

var (
	// typography maps what spreadsheets print to ASCII. Every unambiguous thousands separator becomes a space.
	typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "'", " ", "\u2019", " ")

	// ambiguous matches numbers such as 1.234, whose mark may separate thousands or decimals.
	ambiguous = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}[.,]\d{3}$`)
	// Each of notations captures the whole part, the decimals and the exponent.
	notations = []*regexp.Regexp{
		regexp.MustCompile(`^([+-]?\d+)(?:[.,](\d*))?(?:[eE]([+-]?\d{1,3}))?$`),
		regexp.MustCompile(`^([+-]?\d{1,3}(?: \d{3})+)(?:[.,](\d*))?()$`),
		regexp.MustCompile(`^([+-]?\d{1,3}(?:,\d{3})+)(?:\.(\d*))?()$`),
		regexp.MustCompile(`^([+-]?\d{1,3}(?:\.\d{3})+)(?:,(\d*))?()$`),
		regexp.MustCompile(`^([+-]?)[.,](\d+)()$`),
	}
)

// parseInteger reads a signed integer of the given size, in any unambiguous notation.
func parseInteger(cell string, bits int) (int64, error) {
	if n, err := strconv.ParseInt(trimZeroDecimals(cell), 10, bits); err == nil {
		return n, nil
	}
	digits, err := plainDigits(typography.Replace(width.Fold.String(cell)))
	if err != nil {
		return 0, err
	}
	n, err := strconv.ParseInt(digits, 10, bits)
	if err != nil {
		return 0, fmt.Errorf("does not fit a signed %d-bit integer; subtract an offset from the column, or use a coarser unit", bits)
	}
	return n, nil
}

// trimZeroDecimals turns 12.0 into 12, so that this common form skips the regular expressions. It leaves 12.000, which may
// be twelve thousand.
func trimZeroDecimals(cell string) string {
	mark := len(strings.TrimRight(cell, "0")) - 1
	if mark > 0 && (cell[mark] == '.' || cell[mark] == ',') && cell[mark+1:] != "000" {
		return cell[:mark]
	}
	return cell
}

// plainDigits rewrites a whole number as a sign and digits. It uses no floats, which would round.
func plainDigits(cell string) (string, error) {
	if ambiguous.MatchString(cell) {
		return "", errAmbiguous
	}
	for _, notation := range notations {
		if parts := notation.FindStringSubmatch(cell); parts != nil {
			exponent, _ := strconv.Atoi(parts[3]) // 0 if there is none
			return shift(parts[1], parts[2], exponent)
		}
	}
	return "", errNoNumber
}

// shift moves the point between whole and decimals to the right by exponent places.
func shift(whole, decimals string, exponent int) (string, error) {
	// R writes 100000 as 1e+05, but 1.23457e+06 is what %g leaves of 1234567.
	if decimals != "" && exponent > len(decimals) {
		return "", errRounded
	}
	sign := ""
	if strings.HasPrefix(whole, "-") {
		sign = "-"
	}
	whole = strings.Map(keepDigit, whole)
	point := max(0, len(whole)+exponent)
	digits := whole + decimals + strings.Repeat("0", max(0, exponent))
	if strings.Trim(digits[point:], "0") != "" {
		return "", errFraction
	}
	return sign + "0" + digits[:point], nil
}

func keepDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}
