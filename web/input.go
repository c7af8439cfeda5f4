package web

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
)

// formMemory is how much of a form stays in memory; larger files go to temporary ones.
const formMemory = 64 << 20

// parseBody reads a form before its handler runs, so that one that is cut off
// or too large is refused and not taken for empty.
func parseBody(r *http.Request) error {
	err := r.ParseForm()
	if err == nil {
		err = r.ParseMultipartForm(formMemory)
	}
	if err == nil || errors.Is(err, http.ErrNotMultipart) {
		return nil
	}
	return fmt.Errorf("read the form: %w", err)
}

// param returns a parameter of the path, unescaped.
func param(c echo.Context, name string) string {
	value, _ := url.PathUnescape(c.Param(name)) // net/http has refused bad escapes
	return value
}

// formText returns a field of several lines, without the carriage returns that browsers add.
func formText(c echo.Context, name string) string {
	return strings.ReplaceAll(c.FormValue(name), "\r\n", "\n")
}

// formFile returns the file uploaded under name, or else the text in the field
// name or name-text, which is then called textName. Without either it returns
// the zero File.
func formFile(c echo.Context, name, textName string) (fitcore.File, error) {
	header, err := c.FormFile(name)
	if errors.Is(err, http.ErrMissingFile) || errors.Is(err, http.ErrNotMultipart) {
		text := formText(c, name) + formText(c, name+"-text")
		if strings.TrimSpace(text) != "" {
			return fitcore.File{Name: textName, Content: []byte(text)}, nil
		}
		return fitcore.File{}, nil
	}
	if err != nil {
		return fitcore.File{}, err
	}
	file, err := header.Open()
	if err != nil {
		return fitcore.File{}, err
	}
	defer file.Close()
	content := make([]byte, header.Size)
	_, err = io.ReadFull(file, content)
	return fitcore.File{Name: header.Filename, Content: content}, err
}

// uploaded reports whether a file came with the form under that name.
func uploaded(c echo.Context, name string) bool {
	form := c.Request().MultipartForm
	return form != nil && len(form.File[name]) > 0
}

// formNumber sets *into from a field of the form or the query, unless that is empty.
func formNumber[T int | uint64 | float64](c echo.Context, name string, into *T) (err error) {
	text := strings.TrimSpace(c.FormValue(name))
	if text == "" {
		return nil
	}
	wanted := "a number"
	switch p := any(into).(type) {
	case *int:
		wanted = "a whole number"
		*p, err = strconv.Atoi(text)
	case *uint64:
		wanted = "a whole number, 0 or more"
		*p, err = strconv.ParseUint(text, 10, 64)
	case *float64:
		*p, err = strconv.ParseFloat(text, 64)
	}
	if err != nil {
		return fmt.Errorf("%s is %.40q, but must be %s", name, text, wanted)
	}
	return nil
}

// formSettings reads the fields of templates.SettingsFields; those left empty keep their defaults.
func formSettings(c echo.Context) (fitcore.Settings, error) {
	s := fitcore.DefaultSettings()
	algorithm := c.FormValue("algorithm")
	if algorithm != "" {
		s.Algorithm = fitcore.Algorithm(algorithm)
	}
	s.Plain = c.FormValue("plain") == "1"
	err := errors.Join(
		formNumber(c, "chains", &s.Chains), formNumber(c, "warmup", &s.Warmup), formNumber(c, "draws", &s.Draws),
		formNumber(c, "thin", &s.Thin), formNumber(c, "seed", &s.Seed),
		formNumber(c, "adapt-delta", &s.AdaptDelta), formNumber(c, "max-depth", &s.MaxDepth),
	)
	return s, err
}

// only returns the part of a query that has these keys.
func only(query url.Values, keys ...string) url.Values {
	kept := url.Values{}
	for _, key := range keys {
		if len(query[key]) > 0 {
			kept[key] = query[key]
		}
	}
	return kept
}

// changed returns a copy of a query in which key has these values, or is absent if there are none.
func changed(query url.Values, key string, values ...string) url.Values {
	result := url.Values{}
	maps.Copy(result, query)
	result[key] = values
	if len(values) == 0 {
		delete(result, key)
	}
	return result
}
