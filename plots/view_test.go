package plots

import (
	"regexp"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
)

func TestRhatIsTheSameAtAnyZoom(t *testing.T) {
	s := newStudio(t, 500, 50)
	fit := s.fit(fitcore.Request{}, s.normal("mu", 0, 1))
	rhat := regexp.MustCompile(`R-hat [\d.]+`)
	want := rhat.FindString(drawn(t, "trace", "", fit).Alt)
	for _, query := range []string{"from=100&to=119", "warmup=1&from=-40&to=-20"} {
		if got := rhat.FindString(drawn(t, "trace", query, fit).Alt); got != want || got == "" {
			t.Errorf("%s shows %q, and the whole trace %q", query, got, want)
		}
	}
}

func TestChoicesThatMatchNothingAreRefused(t *testing.T) {
	s := newStudio(t, 50, 0)
	fit := s.fit(fitcore.Request{}, s.normal("tau", 9, 1), s.normal("sd_a", 9, 1))
	for want, options := range map[string]Options{
		"tau":        {Transforms: map[string]string{"tua": "log"}},
		"say which":  {Transforms: map[string]string{"": "log"}},
		"no chain 9": {Hidden: []int{2, 9}},
	} {
		if _, err := Draw(t.Context(), fit, "trace", options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %q in it", options, err, want)
		}
	}
	if text := labels(t, drawn(t, "trace", "transform=log:sd_*", fit)); !strings.Contains(text, "log(sd_a)") || strings.Contains(text, "log(tau)") {
		t.Errorf("a pattern transforms the wrong variables: %s", text)
	}
}

func TestLabelsHaveNoBackticks(t *testing.T) {
	for name, want := range map[string]string{
		"`body mass`": "body mass", "`a b`:`c d`x": "a b:c dx", "log(`a b`)": "log(a b)", "`it\\`s`": "it`s",
		"sd_`my group`[`a b`]": "sd_my group[a b]", "`sigma`": "sigma (coefficient)", "`mass [g]`": "mass [g]",
	} {
		if got := new(Options).Label(name); got != want {
			t.Errorf("%s is labelled %q, want %q", name, got, want)
		}
	}
}
