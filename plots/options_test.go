package plots

import (
	"net/url"
	"reflect"
	"strings"
	"testing"
)

const everyOption = "variables=beta,sigma&variables=Omega[1,2]&page=2&hide=2,3&warmup=on&from=-10.4&to=250&level=0.9" +
	"&transform=log:a:b&brush=3:-1.5::tau&brush=1:9:iteration:&color=chain&shared=1&observed=y&predicted=y_sim&group=g&x=t&stat=sd" +
	"&width=500&height=300&title=T&xlabel=X&ylabel=Y&label=%3D1%2B1%3DTwo%0D%0Abeta+%3D+a%3Db&greek=1&theme=grey&other=ignored"

func TestParseOptions(t *testing.T) {
	query, _ := url.ParseQuery(everyOption)
	got, err := ParseOptions(query)
	want := Options{
		Variables: []string{"beta,sigma", "Omega[1,2]"}, Page: 2, Hidden: []int{2, 3}, Warmup: true, From: new(-10), To: new(250), Level: 0.9,
		Transforms: map[string]string{"a:b": "log"}, Brushes: []Brush{{-1.5, 3, ":tau"}, {1, 9, iterationToken}}, Color: "chain", SharedAxis: true,
		Observed: "y", Predicted: "y_sim", Group: "g", X: "t", Stat: "sd", Width: 500, Height: 300, Title: "T", XLabel: "X", YLabel: "Y",
		Labels: map[string]string{"=1+1": "Two", "beta": "a=b"}, Greek: true, Theme: "grey",
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"level=95": "0.9 for 90%", "level=NaN": "write a number", "width=10": "width", "height=1e9": "height", "page=-1": "page",
		"hide=0": "from 1", "from=5&to=1": "smaller first", "theme=pink": "light, dark or grey", "transform=tau": "log:tau",
		"transform=cube:tau": "inv_logit", "brush=1:2": "LOW:HIGH", "label=beta": "beta[1]=Slope", "greek=maybe": "1 or 0",
		"title=" + strings.Repeat("x", 301): "shorten",
	} {
		query, _ := url.ParseQuery(text)
		if _, err := ParseOptions(query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want a mention of %q", text, err, want)
		}
	}
}

// What parses must survive the trip through a URL, or a pin would change.
func FuzzParseOptions(f *testing.F) {
	f.Add(everyOption)
	f.Add("label=a%3D&transform=:x&to=0")
	f.Fuzz(func(t *testing.T, text string) {
		query, _ := url.ParseQuery(text)
		first, err := ParseOptions(query)
		if err != nil {
			return
		}
		if second, err := ParseOptions(first.Query()); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v came back as %+v, %v", first, second, err)
		}
	})
}

func TestLabel(t *testing.T) {
	options := Options{Greek: true, Labels: map[string]string{"b[2]": "Slope", "z": "Score"}}
	for name, want := range map[string]string{
		"beta[10]": "β₁₀", "Omega[1,2]": "Ω₁,₂", "sigma_y": "σ_y", "Sigma": "Σ", "tau": "τ", "omega": "ω", "betas": "betas",
		"b[2]": "Slope", "z[3]": "Score₃", "sd_Subject[Days]": "sd_Subject[Days]", "-": "-",
	} {
		if got := options.Label(name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}
