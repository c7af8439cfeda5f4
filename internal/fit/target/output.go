package target

import (
	"strings"
	"sync"
)

// maxOutput is how many bytes are kept of what a program prints.
const maxOutput = 64 << 10

// Output keeps the beginning of what a program prints, from all chains.
type Output struct {
	mu   sync.Mutex
	text strings.Builder
	cut  bool
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.cut {
		return len(p), nil
	}
	room := maxOutput - o.text.Len()
	o.text.Write(p[:min(len(p), room)])
	o.cut = len(p) > room
	if o.cut {
		o.text.WriteString("\n[the rest of the output was dropped]\n")
	}
	return len(p), nil
}

// Mute drops whatever is printed from now on.
func (o *Output) Mute() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cut = true
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Before returns err with what the program had printed until then.
func (o *Output) Before(err error) error {
	if printed := o.String(); printed != "" {
		return &PrintedError{printed, err}
	}
	return err
}

// PrintedError is the error of a program that had printed something by then.
type PrintedError struct {
	Output string
	Cause  error
}

func (e *PrintedError) Error() string { return e.Cause.Error() }

func (e *PrintedError) Unwrap() error { return e.Cause }
