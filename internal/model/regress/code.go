package regress

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mixwell/mixwell/internal/base/lazy"
)

// All Stan code about a row is written for row n, as in mu[n]. Without the indices, it is about
// all rows in a vectorised statement, or about the one row of a kernel.
const rowIndex = "[n]"

func withoutIndex(code string) string { return strings.ReplaceAll(code, rowIndex, "") }

// binding is the code for a value, on the scale of a link.
type binding struct{ code, link string }

func plain(code string) binding { return binding{code, identity} }

// on returns the code for the value on the scale of a link. Other than its own, that can be identity, log or logit.
func (b binding) on(link string) string {
	natural := fmt.Sprintf(links[b.link].inverse, b.code)
	switch link {
	case b.link:
		return b.code
	case identity:
		return natural
	}
	return link + "(" + natural + ")"
}

// scope gives the placeholders of a template their code: {mu} is the value of mu, and {log mu} its log.
type scope map[string]binding

var (
	placeholder = lazy.Regexp(`\{(?:(\w+) )?([\w#]+)\}`)
	// variableName skips the names of functions, which keep their bracket.
	variableName = lazy.Regexp(`\b[A-Za-z]\w*\(?`)
	identifier   = lazy.Regexp(`[A-Za-z]\w*`)
)

func (s scope) expand(template string) string {
	return placeholder().ReplaceAllStringFunc(template, func(text string) string {
		link, name, linked := strings.Cut(strings.Trim(text, "{}"), " ")
		if !linked {
			link, name = identity, link
		}
		b, ok := s[name]
		if !ok {
			panic("regress: nothing stands for " + text)
		}
		return b.on(link)
	})
}

// distribution is one of Stan's, or one that a family's functions define, with a template for its arguments.
type distribution struct{ name, arguments string }

func (d distribution) at(suffix, variate string) string {
	return fmt.Sprintf("%s_%s(%s | %s)", d.name, suffix, variate, d.arguments)
}

func (d distribution) draw() string { return d.name + "_rng(" + d.arguments + ")" }

// span holds the values above low, up to and including high. A side without a bound is empty.
type span struct{ low, high string }

// logProbability is the code for the log of the chance of a span. It takes a difference in the tail that keeps its digits.
func (d distribution) logProbability(s span) string {
	switch {
	case s == span{}:
		return "0"
	case s.low == "":
		return d.at("lcdf", s.high)
	case s.high == "":
		return d.at("lccdf", s.low)
	}
	return fmt.Sprintf("(%[1]s < log(0.5)\n    ? log_diff_exp(%[2]s, %[1]s)\n    : log_diff_exp(%[3]s, %[4]s))",
		d.at("lcdf", s.low), d.at("lcdf", s.high), d.at("lccdf", s.low), d.at("lccdf", s.high))
}

var (
	functionName  = lazy.Regexp(`(?m)^(?:array\[\] )?\w+ (\w+)\(`)
	tildeFunction = lazy.Regexp(`~ (\w+)\(`)
)

// functionsFor returns the definitions among library that code calls, directly or not, in their order.
func functionsFor(code string, library []string) (needed []string) {
	for _, definition := range slices.Backward(library) {
		name := functionName().FindStringSubmatch(definition)[1]
		calls := tildeFunction().ReplaceAllString(code, "${1}_lpdf( ${1}_lpmf(")
		if slices.Contains(identifier().FindAllString(calls, -1), name) && !slices.Contains(needed, definition) {
			needed, code = slices.Insert(needed, 0, definition), code+"\n"+functionName().ReplaceAllString(definition, "(")
		}
	}
	return needed
}

// literal writes a finite number for Stan, whose integer literals stop at 2³¹.
func literal(x float64) string {
	if size := max(x, -x); size != 0 && (size < 1e-4 || size >= 1e9) {
		return strconv.FormatFloat(x, 'e', -1, 64)
	}
	return strconv.FormatFloat(x+0, 'f', -1, 64)
}

// realLiteral is [literal] for a place in an expression, where an integer would divide as one.
func realLiteral(x float64) string {
	text := literal(x)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	if x < 0 {
		return "(" + text + ")"
	}
	return text
}

// comment makes a user's text safe for the rest of a line.
func comment(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// namer turns users' names into distinct ones of ASCII letters and digits, which no program here has another use for.
type namer map[string]bool

// The words that the programs have after an underscore, and those that they or Stan have alone.
const (
	suffixWords = "mu sigma nu phi shape alpha zi hu zoi coi means centered free root total basis start axes center rep expected mean missing complete " +
		"weight lik rescor lower upper at origin global slab local scales lpdf lpmf lcdf lccdf lupdf lupmf cdf rng lp jacobian log"
	aloneWords = "N K X A C P R G J M Z L b y n k m r s ar phi se trials weight known lags before partial error carried inflation cutpoints Intercept " +
		"Omega sd sds simo level times group grid hazard baseline Rescor prior logit probit cloglog inverse sqrt logm1 censor interval truncate " +
		"array matrix vector int real complex tuple void simplex ordered offset multiplier data functions model parameters transformed generated quantities " +
		"for in while repeat until if then else true false target return break continue print reject profile struct typedef export auto extern var static"
)

func (n namer) name(user, reserved string) string {
	stem := strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return -1
	}, user)
	if stem == "" || !unicode.IsLetter(rune(stem[0])) {
		stem = "v" + stem
	}
	name := stem
	for i := 2; n[name] || slices.Contains(strings.Fields(reserved), name); i++ {
		name = stem + strconv.Itoa(i)
	}
	n[name] = true
	return name
}

// suffix returns a name that can follow an underscore, as in r_Subject.
func (n namer) suffix(user string) string { return n.name(user, suffixWords) }

// alone returns a name that can also be a variable's whole name.
func (n namer) alone(user string) string { return n.name(user, suffixWords+" "+aloneWords) }
