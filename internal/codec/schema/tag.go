package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// tag is a parsed `net` struct tag.
type tag struct {
	precision
	skip, msgpack   bool
	maxLen          int
	audience        Audience
	pressed, summed bool
}

// precision is the part of a tag that says how a number is quantized.
type precision struct {
	min, max       float64
	hasMin, hasMax bool
	step           float64
	bits           int
	turn           float64 // an angle's full circle; 0 for any other number
	quat, enum     bool
}

func parseTag(text string) (t tag, err error) {
	seen := map[string]bool{}
	for item := range strings.SplitSeq(text, ",") {
		key, value, hasValue := strings.Cut(item, "=")
		key = strings.TrimSpace(key)
		if key == "" && !hasValue {
			continue
		}
		if seen[key] {
			return t, fmt.Errorf("%s is given twice; keep one", key)
		}
		seen[key] = true
		if hasValue {
			err = t.setNumber(key, strings.TrimSpace(value))
		} else {
			err = t.setFlag(key)
		}
		if err != nil {
			return t, err
		}
	}
	switch {
	case seen["owner"] && seen["others"]:
		return t, errors.New("owner and others exclude each other; drop both to send the field to everyone")
	case t.pressed && t.summed:
		return t, errors.New("pressed and summed exclude each other; keep one")
	}
	return t, t.check()
}

// setFlag takes a key that stands alone.
func (t *tag) setFlag(key string) error {
	switch key {
	case "-":
		t.skip = true
	case "angle":
		t.turn = 2 * math.Pi
	case "quat":
		t.quat = true
	case "enum":
		t.enum = true
	case "msgpack":
		t.msgpack = true
	case "owner":
		t.audience = Owner
	case "others":
		t.audience = Others
	case "pressed":
		t.pressed = true
	case "summed":
		t.summed = true
	case "min", "max", "step", "bits", "maxlen":
		return fmt.Errorf("%s needs a value, as in %s=8", key, key)
	default:
		return unknownKey(key)
	}
	return nil
}

// setNumber takes a key with a value.
func (t *tag) setNumber(key, text string) error {
	v, err := parseNumber(text)
	if err != nil {
		return fmt.Errorf("%s=%s is not a number; write it like 10, -0.5 or 1/64", key, text)
	}
	checkWhole := func(limit float64) error {
		if v < 1 || v > limit || v != math.Trunc(v) {
			return fmt.Errorf("%s=%s must be a whole number from 1 to %.0f", key, text, limit)
		}
		return nil
	}
	switch key {
	case "min":
		t.min, t.hasMin = v, true
	case "max":
		t.max, t.hasMax = v, true
	case "step", "angle":
		if v <= 0 {
			return fmt.Errorf("%s=%s must be above 0", key, text)
		}
		if key == "step" {
			t.step = v
		} else {
			t.turn = v
		}
	case "bits":
		t.bits = int(v)
		return checkWhole(32)
	case "maxlen":
		t.maxLen = int(v)
		return checkWhole(maxBlobLimit)
	case "enum":
		t.enum, t.hasMin, t.hasMax, t.min, t.max = true, true, true, 0, v-1
		return checkWhole(1 << 31)
	default:
		return unknownKey(key)
	}
	return nil
}

func unknownKey(key string) error {
	return fmt.Errorf("%q is not understood; use -, min=, max=, step=, bits=, angle, quat, enum, "+
		"maxlen=, msgpack, owner, others, pressed or summed", key)
}

func parseNumber(text string) (float64, error) {
	numerator, denominator, isFraction := strings.Cut(text, "/")
	v, err := strconv.ParseFloat(numerator, 64)
	if isFraction && err == nil {
		var divisor float64
		divisor, err = strconv.ParseFloat(denominator, 64)
		v /= divisor
	}
	if err == nil && !finite(v) {
		err = strconv.ErrRange
	}
	return v, err
}

// check rejects keys that contradict each other, whatever the type of the field.
func (p precision) check() error {
	ranged := p.hasMin || p.hasMax
	switch {
	case p.hasMin && p.hasMax && p.min > p.max:
		return fmt.Errorf("min=%g is above max=%g; swap them", p.min, p.max)
	case p.step > 0 && p.bits > 0:
		return errors.New("step and bits both set the precision; keep one")
	case p.turn > 0 && (ranged || p.step > 0 || p.quat || p.enum):
		return errors.New("an angle takes only bits, as in angle,bits=10")
	case p.quat && (ranged || p.step > 0 || p.enum || p.bits == 1):
		return errors.New("a quaternion takes only bits from 2 on, as in quat,bits=10")
	}
	return nil
}

// inherit returns the tag that a field has, given that of the struct around it.
func (t tag) inherit(outer tag) tag {
	t.precision = cmp.Or(t.precision, outer.precision)
	t.audience = cmp.Or(t.audience, outer.audience)
	t.maxLen = cmp.Or(t.maxLen, outer.maxLen)
	if !t.pressed && !t.summed {
		t.pressed, t.summed = outer.pressed, outer.summed
	}
	return t
}

func finite(v float64) bool { return v-v == 0 }
