package table

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mixwell/mixwell/internal/base/lazy"
)

const secondsPerDay = 86400

// FormatDate writes days since 1970 as 2024-01-31, or as 2024-01-31 14:30:00 if they have a time of day.
func FormatDate(days float64) string {
	if !(math.Abs(days) < 1e8) {
		return FormatNumber(days)
	}
	// A float64 holds today's date to about a microsecond.
	t := time.UnixMilli(int64(math.Round(days * secondsPerDay * 1000))).UTC()
	if t.UnixMilli()%(secondsPerDay*1000) == 0 {
		return t.Format(time.DateOnly)
	}
	return t.Format(time.DateTime + ".999")
}

// ParseDate reads a date, perhaps with a time of day, as days since 1970. A time with an offset
// is taken to UTC. The format is that of R's strptime, or an order such as [DayFirst], or ""
// for any spelling that has only one meaning.
func ParseDate(text, format string) (days float64, ok bool) {
	text = strings.TrimSpace(text)
	if format != "" && !isDateOrder(Kind(format)) {
		return strptime(text, format)
	}
	d, ok := splitDate(text)
	if !ok {
		return math.NaN(), false
	}
	if format != "" {
		return d.days(Kind(format))
	}
	orders := fittingOrders([]writtenDate{d})
	if len(orders) != 1 {
		return math.NaN(), false
	}
	return d.days(orders[0])
}

var dateOrders = []Kind{DayFirst, MonthFirst, YearFirst}

func isDateOrder(kind Kind) bool { return slices.Contains(dateOrders, kind) }

// writtenDate is a date whose fields may still be in any order.
type writtenDate struct {
	fields [3]int
	// order is that of the fields, if the spelling shows it.
	order Kind
	// shortYear means that the year has two digits.
	shortYear bool
	seconds   float64
}

func (d writtenDate) days(order Kind) (float64, bool) {
	if d.order != "" {
		order = d.order
	}
	day, month, year := d.fields[0], d.fields[1], d.fields[2]
	switch order {
	case MonthFirst:
		day, month = month, day
	case YearFirst:
		day, year = year, day
	}
	if d.shortYear {
		year = fullYear(year)
	}
	return civilDays(year, month, day, d.seconds)
}

// fullYear puts a year of two digits between 1969 and 2068, as POSIX and R do.
func fullYear(year int) int { return 1969 + (year+31)%100 }

func civilDays(year, month, day int, seconds float64) (float64, bool) {
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if t.Day() != day || int(t.Month()) != month {
		return math.NaN(), false
	}
	return (float64(t.Unix()) + seconds) / secondsPerDay, true
}

// fittingOrders lists the orders in which all are dates, but one of any that give the same days.
func fittingOrders(dates []writtenDate) []Kind {
	var orders []Kind
	var readings [][]float64
	span := func(days []float64) float64 { return slices.Max(days) - slices.Min(days) }
	for _, order := range dateOrders {
		days, fits := make([]float64, len(dates)), true
		for i := 0; i < len(dates) && fits; i++ {
			days[i], fits = dates[i].days(order)
		}
		// Most dates like 20/01/24 could have the year first, which is rare. That counts only
		// where it brings them closer together.
		needless := func(earlier []float64) bool {
			return slices.Equal(earlier, days) || order == YearFirst && span(earlier) <= span(days)
		}
		if fits && !slices.ContainsFunc(readings, needless) {
			orders, readings = append(orders, order), append(readings, days)
		}
	}
	return orders
}

var (
	clockTime = lazy.Regexp(`^(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\pZ?(?i:([ap])\.?m\.?)? ?(?:Z|UTC|GMT)?(?:([-+]\d\d):?(\d\d)?)?$`)
	// The words around the fields of a date: a weekday, an ordinal's ending, and "5 de enero".
	dateFiller = lazy.Regexp(`^((mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|er|of|de|at|年|月|日)$`)
)

// splitDate finds the fields of a date, with its time of day.
func splitDate(text string) (d writtenDate, ok bool) {
	const longest = 64
	if len(text) > longest {
		return d, false
	}
	colon := strings.IndexByte(text, ':')
	if colon >= 0 {
		start := strings.LastIndexAny(text[:colon], " T")
		d.seconds, ok = parseClock(text[start+1:])
		if !ok || start < 0 {
			return d, false
		}
		text = text[:start]
	}
	numbers, month, marks, ok := dateFields(text)
	if !ok || len(numbers) == 0 {
		return d, false
	}
	n := len(numbers)
	first, last := numbers[0], numbers[n-1]
	year := func(field string) bool { return len(field) == 4 && field >= "1000" }
	switch {
	case month > 0 && n == 1 && year(first): // Jan 2024
		numbers, d.order = []string{first, strconv.Itoa(month), "1"}, YearFirst
	case month > 0 && n == 2 && year(first):
		numbers, d.order = []string{first, strconv.Itoa(month), last}, YearFirst
	case month > 0 && n == 2 && (year(last) || len(last) == 2):
		numbers, d.order, d.shortYear = []string{first, strconv.Itoa(month), last}, DayFirst, !year(last)
	case month > 0:
		return d, false
	case n == 2 && year(first) && len(last) == 2 && marks == "-": // 2024-01
		numbers, d.order = []string{first, last, "1"}, YearFirst
	case n != 3 || len(marks) >= 2 && marks[0] != marks[1]:
		return d, false
	case year(first) && len(last) <= 2:
		d.order = YearFirst
	case len(marks) < 2 || len(first) > 2:
		return d, false
	case len(last) == 2 && (marks[0] != '.' || len(first) == 2 && len(numbers[1]) == 2): // 1.2.10 is a version
		d.shortYear = true
	case !year(last):
		return d, false
	}
	for i, field := range numbers {
		d.fields[i], _ = strconv.Atoi(field) // digits, of which too many make no date
	}
	return d, len(numbers[1]) <= 2
}

// dateFields splits text into runs of digits, the name of a month, and the marks between them.
func dateFields(text string) (numbers []string, month int, marks string, ok bool) {
	for text != "" {
		digits, word := leading(text, isDigit), leading(text, unicode.IsLetter)
		switch {
		case digits != "":
			numbers, text = append(numbers, digits), text[len(digits):]
		case word != "":
			named := monthNumber(word)
			if named > 0 && month == 0 {
				month = named
			} else if !dateFiller().MatchString(strings.ToLower(word)) {
				return nil, 0, "", false
			}
			text = text[len(word):]
		case strings.IndexByte("-/.", text[0]) >= 0 && len(numbers)+month > 0:
			marks, text = marks+text[:1], text[1:]
		case strings.IndexByte(" ,.", text[0]) >= 0:
			text = text[1:]
		default:
			return nil, 0, "", false
		}
	}
	return numbers, month, marks, true
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

// leading returns the start of text that is in a class of characters.
func leading(text string, class func(rune) bool) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, class))]
}

// parseClock returns the seconds from midnight in UTC.
func parseClock(text string) (seconds float64, ok bool) {
	m := clockTime().FindStringSubmatch(text)
	if m == nil {
		return 0, false
	}
	field := func(i int) float64 {
		x, _ := strconv.ParseFloat(strings.Replace(m[i], ",", ".", 1), 64) // 0 if left out
		return x
	}
	hour := field(1)
	if m[4] != "" {
		hour = math.Mod(hour, 12)
		if strings.EqualFold(m[4], "p") {
			hour += 12
		}
	}
	offset := 3600*field(5) + math.Copysign(60*field(6), field(5))
	return 3600*hour + 60*field(2) + field(3) - offset, hour <= 24 && field(2) < 60 && field(3) < 61
}

// monthNames are in English, German, French, Spanish, Italian, Portuguese and Dutch.
var monthNames = [12][]string{
	{"january", "januar", "jänner", "janvier", "enero", "gennaio", "janeiro", "januari"},
	{"february", "februar", "février", "fevrier", "febrero", "febbraio", "fevereiro", "februari"},
	{"march", "märz", "mrz", "mars", "marzo", "março", "maart", "mrt"},
	{"april", "avril", "abril", "aprile"},
	{"may", "mai", "mayo", "maggio", "maio", "mei"},
	{"june", "juni", "juin", "junio", "giugno", "junho"},
	{"july", "juli", "juillet", "julio", "luglio", "julho"},
	{"august", "août", "aout", "agosto", "augustus"},
	{"september", "septembre", "septiembre", "settembre", "setembro"},
	{"october", "oktober", "octobre", "octubre", "ottobre", "outubro"},
	{"november", "novembre", "noviembre", "novembro"},
	{"december", "dezember", "décembre", "decembre", "diciembre", "dicembre", "dezembro"}, //nolint:misspell // French, typed without accents
}

// monthNumber returns the month whose name starts with a word of three letters or more, or 0 unless there is just one.
func monthNumber(word string) int {
	word, month := strings.ToLower(word), 0
	for i, names := range monthNames {
		if len(word) >= 3 && slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, word) }) {
			if month > 0 {
				return 0
			}
			month = i + 1
		}
	}
	return month
}
