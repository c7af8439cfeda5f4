package wholefile

import "os"

// Scratch is a temporary file that goes when it is closed.
type Scratch struct{ *os.File }

// NewScratch makes one in a folder, or in the system's if that is empty.
func NewScratch(folder string) (*Scratch, error) {
	file, err := os.CreateTemp(folder, "mixwell-scratch-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // so that not even a kill leaves it; Windows refuses until it is closed
	return &Scratch{file}, nil
}

// Close has no error to report, since the content is not wanted.
func (s *Scratch) Close() { _, _ = s.File.Close(), os.Remove(s.Name()) }
