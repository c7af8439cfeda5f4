package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/mixwell/mixwell/internal/base/lazy"
)

// shorthands are the conversions of R's strptime that stand for others.
var shorthands = strings.NewReplacer("%%", "%%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S", "%R", "%H:%M", "%D", "%m/%d/%y",
	"%OS", "%S", "%e", "%d", "%k", "%H", "%l", "%I", "%B", "%b", "%h", "%b", "%A", "%a", "%n", " ", "%t", " ")

// conversions gives what each conversion reads. Leading zeros are optional.
var conversions = map[byte]func(text string) string{
	'Y': digits(4), 'y': digits(2), 'm': digits(2), 'd': digits(2), 'j': digits(3), 'H': digits(2), 'I': digits(2), 'M': digits(2),
	'b': letters, 'a': letters, 'p': letters,
	'S': func(text string) string { return secondsField().FindString(text) },
	'z': func(text string) string { return offsetField().FindString(text) },
	'%': func(text string) string { return leading(text, func(r rune) bool { return r == '%' }) },
}

var (
	secondsField = lazy.Regexp(`^\d\d?(\.\d+)?`)
	offsetField  = lazy.Regexp(`^(Z|[-+]\d\d(:?\d\d)?)`)
	conversion   = lazy.Regexp(`%.?`)
)

func digits(most int) func(string) string {
	return func(text string) string { return leading(text[:min(most, len(text))], isDigit) }
}

func letters(text string) string { return leading(text, unicode.IsLetter) }

// checkFormat refuses a format that cannot give a date. R would take what it lacks from today's.
func checkFormat(format string) error {
	has := ""
	for _, c := range conversion().FindAllString(shorthands.Replace(format), -1) {
		if len(c) != 2 || conversions[c[1]] == nil {
			return fmt.Errorf("the date format %q has %s, which is not supported; use %%Y, %%y, %%m, %%b, %%d, %%j, %%H, %%I, %%p, %%M, %%S and %%z", format, c)
		}
		has += c[1:]
	}
	if !strings.ContainsAny(has, "Yy") || !strings.Contains(has, "j") && (!strings.ContainsAny(has, "mb") || !strings.Contains(has, "d")) {
		return fmt.Errorf("the date format %q needs a year, a month and a day, as in %%d/%%m/%%Y", format)
	}
	return nil
}

// strptime reads text by a format of R's strptime. Like R it ignores what follows the
// format, but not in the middle of a number, where %y would take 2024 for 2020.
func strptime(text, format string) (days float64, ok bool) {
	var fields [128]string
	for format = shorthands.Replace(format); format != ""; format = format[1:] {
		switch {
		case format[0] == ' ':
			text = strings.TrimLeft(text, " ")
		case format[0] == '%' && len(format) > 1 && conversions[format[1]] != nil:
			format, text = format[1:], strings.TrimLeft(text, " ")
			field := conversions[format[0]](text)
			if field == "" {
				return math.NaN(), false
			}
			fields[format[0]], text = field, text[len(field):]
		case text != "" && text[0] == format[0]:
			text = text[1:]
		default:
			return math.NaN(), false
		}
	}
	number := func(c byte) int {
		n, _ := strconv.Atoi(fields[c]) // 0 if the format lacks it
		return n
	}
	year, month, day := number('Y'), number('m')+monthNumber(fields['b']), number('d')
	if fields['y'] != "" {
		year = fullYear(number('y'))
	}
	clock := fmt.Sprintf("%d:%02d:%02s%s%s", number('H')+number('I'), number('M'), fields['S'], fields['p'], fields['z'])
	seconds, ok := parseClock(clock)
	if !ok || leading(text, isDigit) != "" || year < 1000 {
		return math.NaN(), false
	}
	ordinal := number('j')
	if ordinal >= 1 && ordinal <= 366 {
		return civilDays(year, 1, 1, seconds+float64(ordinal-1)*secondsPerDay)
	}
	return civilDays(year, month, day, seconds)
}
