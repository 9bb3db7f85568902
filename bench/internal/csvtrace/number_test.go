package csvtrace

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWholeNumbersInAnyClearNotation(t *testing.T) {
	for want, cells := range map[int64][]string{
		0:             {"-0", "0.000", ".0", "-0.0e-5"},
		12:            {"+12", "012", "12.", "12.0", "12,00", "12.0000", "1.200000000000000000e+01", "120e-1", "１２"},
		-1234:         {"−1234", "-1234.000", "-1 234", "-1\u202f234", "-1'234", "-1,234.00", "-1.234,0"},
		100000:        {"1e+05"},
		1234567:       {"1,234,567", "1.234.567", "1.234567E6"},
		math.MinInt32: {"-2147483648", "-2147483648.00"},
	} {
		for _, cell := range cells {
			got, err := parseInteger(cell, 32)
			assert.NoError(t, err, cell)
			assert.Equal(t, want, got, cell)
		}
	}
}

func TestDoubtfulNumbersAreRefused(t *testing.T) {
	for want, cells := range map[error][]string{
		errAmbiguous: {"1.234", "1,234", "-12.000", "999,000"},
		errFraction:  {"1.5", "1,5", "0.123", "-.5", "1234.567", "1,234.5", "1e-3", "1.00000000000000000001"},
		errRounded:   {"1.23457e+06"},
		errNoNumber:  {"NaN", "inf", "-", ".", ".0.0", "0x10", "1_000", "12 34", "1,23,4", "12cm", "(12)"},
	} {
		for _, cell := range cells {
			_, err := parseInteger(cell, 32)
			assert.ErrorIs(t, err, want, cell)
		}
	}
}

func TestLargeIDsKeepEveryDigit(t *testing.T) {
	got, err := parseInteger("9223372036854775807.00", 64)
	assert.NoError(t, err)
	assert.EqualValues(t, int64(math.MaxInt64), got)
	_, err = parseInteger("1e999", 64)
	assert.ErrorContains(t, err, "does not fit a signed 64-bit integer")
}
