package store

import (
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/mixwell/mixwell/internal/storage/entry"
)

// Checksums are CRC-32 (IEEE), which amd64 and arm64 compute in hardware and
// which, unlike CRC-32C in Go, needs no slow set-up when a command starts. Each
// starts from a seed that says where the bytes belong, so that whole bytes in the
// wrong place are noticed too.

const checksumSize = crc32.Size

func checksum(seed uint32, content []byte) uint32 {
	return crc32.Update(seed, crc32.IEEETable, content)
}

func seedOf(key string, numbers ...int) uint32 {
	place := append(make([]byte, 0, len(key)+8*len(numbers)), key...)
	for _, n := range numbers {
		place = binary.LittleEndian.AppendUint64(place, uint64(n))
	}
	return checksum(0, place)
}

func recordChecksum(id string, info, progress []byte) int64 {
	return int64(checksum(checksum(seedOf(id), info), progress))
}

func pieceChecksum(fit string, kind entry.Kind, name string, piece, size int, content []byte) int64 {
	return int64(checksum(seedOf(fit+"/"+string(kind)+"/"+name, piece, size), content))
}

// blockWidth is how many columns of a tile share a checksum. Narrow tiles are
// tall, so that a block of a full tile has about 4 kB: reading one variable
// reads little else, and the checksums take a thousandth of the space.
func blockWidth(width int) int { return min(max(width/128, 1), 16) }

func (t tile) seed(run string, phase Phase) uint32 {
	return seedOf(run, int(phase), t.chain, t.firstDraw, t.height, t.width)
}

func (t tile) blockSize() int { return blockWidth(t.width) * t.height * valueSize }

// blockSummer passes the bytes of a tile on, and takes the checksum of each
// block while it is in cache.
type blockSummer struct {
	out       io.Writer
	seed      uint32
	blockSize int
	sums      []byte // the last is that of the block's first filled bytes
	filled    int
}

func (t tile) newSummer(run string, phase Phase, out io.Writer) *blockSummer {
	return &blockSummer{out: out, seed: t.seed(run, phase), blockSize: t.blockSize()}
}

func (b *blockSummer) Write(content []byte) (int, error) {
	for rest := content; len(rest) > 0; {
		if b.filled == 0 {
			b.sums = binary.LittleEndian.AppendUint32(b.sums, b.seed)
		}
		n, sum := min(len(rest), b.blockSize-b.filled), b.sums[len(b.sums)-checksumSize:]
		binary.LittleEndian.PutUint32(sum, checksum(binary.LittleEndian.Uint32(sum), rest[:n]))
		rest, b.filled = rest[n:], (b.filled+n)%b.blockSize
	}
	return b.out.Write(content)
}

// matches reports whether content, which holds whole blocks from the column first
// on, is as it was written.
func (t tile) matches(run string, phase Phase, first int, content []byte) bool {
	seed, size := t.seed(run, phase), t.blockSize()
	for at := first / blockWidth(t.width) * checksumSize; len(content) > 0; at += checksumSize {
		n := min(size, len(content))
		if at+checksumSize > len(t.checksums) || checksum(seed, content[:n]) != binary.LittleEndian.Uint32(t.checksums[at:]) {
			return false
		}
		content = content[n:]
	}
	return true
}
