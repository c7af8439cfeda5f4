package store

import (
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/mixwell/mixwell/internal/storage/entry"
)

// Draws have a CRC-32C, which Go computes up to twice as fast as CRC-32 (IEEE)
// without AVX-512. Its set-up takes 0.2 ms, so the records that every command reads
// have the latter. Each checksum starts from a seed that says where the bytes
// belong, so that whole bytes in the wrong place are noticed too.

const checksumSize = crc32.Size

func checksum(seed uint32, content []byte) uint32 {
	return crc32.Update(seed, crc32.IEEETable, content)
}

func blockChecksum(seed uint32, content []byte) uint32 {
	return crc32.Update(seed, crc32.MakeTable(crc32.Castagnoli), content) // the table is made once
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
// reads little else, and the checksums take a thousandth of the space. It rounds
// up, since hash/crc32 is fastest from 4,032 bytes on.
func blockWidth(width int) int { return min(width/128+1, 16) }

func (t tile) seed(run string, phase Phase) uint32 {
	return seedOf(run, int(phase), t.chain, t.firstDraw, t.height, t.width)
}

func (t tile) blockSize() int { return blockWidth(t.width) * t.height * valueSize }

// checksumWriter passes the bytes of a tile on, and takes the checksum of each
// block while it is in cache.
type checksumWriter struct {
	out       io.Writer
	seed      uint32
	blockSize int
	sums      []byte // the last is that of the block's first filled bytes
	filled    int
}

func (t tile) newChecksumWriter(run string, phase Phase, out io.Writer) *checksumWriter {
	return &checksumWriter{out: out, seed: t.seed(run, phase), blockSize: t.blockSize()}
}

func (b *checksumWriter) Write(content []byte) (int, error) {
	for rest := content; len(rest) > 0; {
		if b.filled == 0 {
			b.sums = binary.LittleEndian.AppendUint32(b.sums, b.seed)
		}
		n, sum := min(len(rest), b.blockSize-b.filled), b.sums[len(b.sums)-checksumSize:]
		binary.LittleEndian.PutUint32(sum, blockChecksum(binary.LittleEndian.Uint32(sum), rest[:n]))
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
		if at+checksumSize > len(t.checksums) || blockChecksum(seed, content[:n]) != binary.LittleEndian.Uint32(t.checksums[at:]) {
			return false
		}
		content = content[n:]
	}
	return true
}
