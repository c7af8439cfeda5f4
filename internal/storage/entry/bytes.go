package entry

import "unsafe"

// Bytes views values as the bytes in which they are stored. Every supported processor is little-endian.
func Bytes(values []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}
