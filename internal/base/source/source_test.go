package source

import (
	"errors"
	"strings"
	"testing"
)

func TestErrorUnderlinesItsSpan(t *testing.T) {
	for _, tc := range []struct{ text, marked, want string }{
		{"a\r\n\tσ ~ sigam;\r\n", "sigam", "f:2:6: bad\n\tσ ~ sigam;\n\t    ^^^^^"},
		{"ab\ncd", "b\nc", "f:1:2: bad\nab\n ^"},
		{"\x1b[2Jx", "x", "f:1:5: bad\n\uFFFD[2Jx\n    ^"},
		{strings.Repeat("1", 500) + "x", "x", "f:1:501: bad\n…" + strings.Repeat("1", 100) + "x\n" + strings.Repeat(" ", 101) + "^"},
	} {
		start := strings.Index(tc.text, tc.marked)
		span := Span{&File{"f", tc.text}, start, start + len(tc.marked)}
		if got := Errorf(span, "bad").Error(); got != tc.want || span.Text() != tc.marked {
			t.Errorf("%q gives %q, want %q", tc.text, got, tc.want)
		}
	}
}

func TestErrorsUnwrap(t *testing.T) {
	first := Errorf(Span{}, "one").WithHint("mend it")
	err := Errors{first, Errorf(Span{}, "two")}.Err()
	if found, _ := errors.AsType[*Error](err); found != first || err.Error() != "one\nhint: mend it\n\ntwo" {
		t.Errorf("got %q", err)
	}
	if err := Errors(nil).Err(); err != nil {
		t.Errorf("an empty list gives %v", err)
	}
}

func TestNearest(t *testing.T) {
	candidates := []string{"theta", "sigma", "N", "beta", "y"}
	for name, want := range map[string]string{"sigam": "sigma", "n": "N", "zeta": "beta", "x": "", "lambda": "", "": ""} {
		if got, _ := Nearest(name, candidates); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestDecodeFollowsByteOrderMark(t *testing.T) {
	for _, content := range []string{"ab", "\xef\xbb\xbfab", "\xff\xfea\x00b\x00"} {
		if file, err := Decode("f", []byte(content)); err != nil || file.Text != "ab" {
			t.Errorf("Decode(%q) = %v, %v", content, file, err)
		}
	}
}
