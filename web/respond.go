package web

import (
	"bytes"
	"context"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/templates"
)

// render answers with a page or a fragment.
func render(c echo.Context, component templ.Component) error {
	return renderStatus(c, http.StatusOK, component)
}

func renderStatus(c echo.Context, status int, component templ.Component) error {
	var page bytes.Buffer
	if err := component.Render(c.Request().Context(), &page); err != nil {
		return fmt.Errorf("render the page: %w", err)
	}
	return c.HTMLBlob(status, page.Bytes())
}

// redirect sends the browser to a path of the route table, from a link or from a form.
func redirect(c echo.Context, path string) error {
	location := templates.URL(c.Request().Context(), path)
	if fromHtmx(c) {
		c.Response().Header().Set("HX-Redirect", location)
		return c.NoContent(http.StatusNoContent)
	}
	return c.Redirect(http.StatusSeeOther, location)
}

// attach makes the browser save the answer as a file. The name may be any text.
func attach(c echo.Context, filename string) { nameFile(c, "attachment", filename) }

// nameFile gives the name under which the answer is saved, if it is.
func nameFile(c echo.Context, disposition, filename string) {
	c.Response().Header().Set(echo.HeaderContentDisposition, mime.FormatMediaType(disposition, map[string]string{"filename": filename}))
}

// unconfirmed reports whether a page's form has yet to answer a [templates.Ask] about this value. Scripts are not asked.
func unconfirmed(c echo.Context, value string) bool {
	return !fromScript(c) && c.FormValue("confirmed") != value
}

// ask puts a question to the form that was sent, and does nothing else.
func ask(c echo.Context, question, answer, value string) error {
	return renderStatus(c, http.StatusConflict, templates.Ask(question, answer, value))
}

func fromHtmx(c echo.Context) bool { return c.Request().Header.Get("HX-Request") == "true" }

func fromScript(c echo.Context) bool { return strings.HasPrefix(c.Request().URL.RawPath, "/api/") }

// streamInterval is how often a stream looks for news.
const streamInterval = 200 * time.Millisecond

// stream feeds a templates.Live region with server-sent events: what poll
// returns, whenever that changes, until it returns nil. The page then reloads,
// as it does after an error, which the page itself will show.
func stream(c echo.Context, poll func(context.Context) (templ.Component, error)) error {
	ctx, w := c.Request().Context(), c.Response()
	beginStream(w)
	ticker := time.NewTicker(streamInterval)
	defer ticker.Stop()
	for last := ""; ; {
		component, err := poll(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil || component == nil {
			return sendEvent(w, "end", "")
		}
		var html strings.Builder
		if err := component.Render(ctx, &html); err != nil {
			return fmt.Errorf("render progress: %w", err)
		}
		if html.String() != last {
			last = html.String()
			if err := sendEvent(w, "progress", last); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

const eventStream = "text/event-stream"

func beginStream(w *echo.Response) {
	w.Header().Set(echo.HeaderContentType, eventStream)
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the events back
}

// eventLines keeps every kind of line end in a user's text from ending the event.
var eventLines = strings.NewReplacer("\r\n", "\ndata: ", "\r", "\ndata: ", "\n", "\ndata: ")

func sendEvent(w *echo.Response, name, data string) error {
	if _, err := fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, eventLines.Replace(data)); err != nil {
		return err
	}
	w.Flush()
	return nil
}
