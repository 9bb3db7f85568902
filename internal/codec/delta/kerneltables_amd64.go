//go:build !purego

package delta

import (
	"math"
	"math/bits"
	"sync"
)

const vectorBytes = 4 * VectorLanes

// vectorModel is the part of a model for one vector, laid out for the kernels.
type vectorModel struct {
	linearGain, velocityGain [VectorLanes]int32 // 0 under other rules
	velocityLane, shift      Vector             // velocityLane counts from velocityOffset
	isVelocity, isXor        Vector             // all ones in the lanes that have the rule
	isLabel                  Vector             // likewise for ruleXor and ruleReplace together
	encodeStart              Vector             // the index in encodeTable of each lane's entries

	velocityOffset int    // bytes from the start of the row to eight lanes that hold all of the velocities
	hasVelocity    int    // 1 if any lane has ruleVelocity
	isLast         int    // 1 for the last vector of a row
	laneMask       uint64 // a bit for each lane, padding aside

	maskCodes   *uint32 // the start of the masks' prefixCode.encode
	encodeTable *uint32 // encodeEntries for each lane; see encodeEntry
	maskTable   *[1 << maxCodeBits]maskEntry
	decodeTable *[1 << maxCodeBits]decodeEntry // the first lane's, which the others follow
}

// kernelModel is a model as the kernels need it, built on first use.
type kernelModel struct {
	vectorsOnce, encodeOnce, decodeOnce sync.Once
	vectors                             []vectorModel // nil if the kernels cannot take the model
}

func (m *model) buildVectors() {
	vectors := make([]vectorModel, len(m.masks))
	for n := range vectors {
		v := &vectors[n]
		predictors := m.predictors[n*VectorLanes : min((n+1)*VectorLanes, len(m.predictors))]
		first := (len(vectors) - 1) * VectorLanes // of the eight lanes with the velocities, which must end within the row
		for _, p := range predictors {
			if p.rule == ruleVelocity {
				first = min(first, int(p.velocityLane))
				v.hasVelocity = 1
			}
		}
		v.velocityOffset, v.laneMask = 4*first, 1<<len(predictors)-1
		for i, p := range predictors {
			v.shift[i] = uint32(p.shift & 31)
			switch p.rule {
			case ruleLinear:
				v.linearGain[i] = p.gain
			case ruleVelocity:
				lane := int(p.velocityLane) - first
				if lane >= VectorLanes || m.predictors[p.velocityLane].rule == ruleVelocity {
					return
				}
				v.velocityGain[i], v.velocityLane[i], v.isVelocity[i] = p.gain, uint32(lane), math.MaxUint32
			case ruleXor:
				v.isLabel[i], v.isXor[i] = math.MaxUint32, math.MaxUint32
			case ruleReplace:
				v.isLabel[i] = math.MaxUint32
			}
		}
	}
	vectors[len(vectors)-1].isLast = 1
	m.vectors = vectors
}

// residualCodes returns the codes of the lanes of one vector.
func (m *model) residualCodes(v int) []*prefixCode {
	return m.residuals[v*VectorLanes : min((v+1)*VectorLanes, len(m.residuals))]
}

// The kernel converts a residual to a float32. The exponent and the first three bits of the mantissa then tell
// its class, and index a table. The residual's raw bits are the mantissa from its second bit on.
const (
	largestBits   = 18
	tooLarge      = 1 << largestBits  // the kernel leaves residuals from here on to plain Go
	encodeEntries = 8*largestBits + 2 // the first is for 0, and the last for tooLarge
	indexShift    = 20                // right, to leave a float's exponent and three bits
	rawShift      = 10                // left, to bring the raw bits to the top
	lengthBits    = 6                 // of an entry
)

// tooLong is a length in an entry that is more than the kernels move at a time, which makes them stop.
const tooLong = 1<<lengthBits - 1

func (m *model) buildEncodeTables() {
	m.vectorsOnce.Do(m.buildVectors)
	for n := range m.vectors {
		v, codes := &m.vectors[n], m.residualCodes(n)
		table := make([]uint32, len(codes)*encodeEntries)
		for lane, c := range codes {
			v.encodeStart[lane] = uint32(lane * encodeEntries)
			for i := range uint32(encodeEntries - 1) {
				table[v.encodeStart[lane]+1+i] = encodeEntry(c, math.Float32bits(1)+i<<indexShift)
			}
		}
		v.maskCodes, v.encodeTable = &m.masks[n].encode[0], &table[0]
	}
}

// encodeEntry returns the entry for a residual, given as the bits of a float32. Its lowest bits are the length of the code and the
// raw bits together. If float<<rawShift is xored into it, that many of its highest bits are what has to be written.
func encodeEntry(c *prefixCode, float uint32) uint32 {
	residual := uint32(math.Float32frombits(float))
	class, raw := classify(residual)
	code, length := c.encode[class]>>8, c.encode[class]&0xff+uint32(raw)
	if residual >= tooLarge || length > 32-lengthBits {
		return tooLong
	}
	entry := code<<(32-length) | length
	if raw == 0 {
		entry ^= float << rawShift // the mantissa is all in the class, so this cancels it
	}
	return entry
}

// maskEntry is what the next bits of input mean at the start of a vector.
type maskEntry struct {
	length, mask uint8
	firstTable   uint16 // bytes from decodeTable to the table of the mask's lowest lane, or escapedMask
}

// escapedMask says that the mask follows raw.
const escapedMask = math.MaxUint16

// decodeEntry is what the next bits of input mean at the start of a residual.
type decodeEntry struct {
	length uint8 // of the code and the raw bits together
	class  uint8
}

// kernelClass is a size class: its lowest residual, and how many raw bits are added to that.
type kernelClass struct{ lowest, raw uint32 }

var kernelClasses = func() (classes [numClasses]kernelClass) {
	for i := range classes {
		c := classRanges[i]
		classes[i] = kernelClass{uint32(c.top) << c.raw, uint32(c.raw)}
	}
	return classes
}()

func (m *model) buildDecodeTables() {
	m.vectorsOnce.Do(m.buildVectors)
	for n := range m.vectors {
		v, codes := &m.vectors[n], m.residualCodes(n)
		v.maskTable = new([1 << maxCodeBits]maskEntry)
		for window, entry := range &m.masks[n].decode {
			v.maskTable[window] = newMaskEntry(entry)
		}
		tables := make([][1 << maxCodeBits]decodeEntry, len(codes))
		for lane, c := range codes {
			for window, entry := range &c.decode {
				tables[lane][window] = newDecodeEntry(entry)
			}
		}
		v.decodeTable = &tables[0]
	}
}

// newMaskEntry converts an entry of prefixCode.decode.
func newMaskEntry(entry uint16) maskEntry {
	const tableBytes = 2 << maxCodeBits
	length, mask := uint8(entry&15), uint8(entry>>4)
	if entry >= escape<<4 {
		return maskEntry{length: length, firstTable: escapedMask}
	}
	return maskEntry{length, mask, uint16(bits.TrailingZeros8(mask) * tableBytes)}
}

// newDecodeEntry converts an entry of prefixCode.decode.
func newDecodeEntry(entry uint16) decodeEntry {
	length, class := uint8(entry&15), uint8(entry>>4)
	if entry >= escape<<4 {
		return decodeEntry{length: tooLong}
	}
	return decodeEntry{length + classRanges[class].raw, class}
}
