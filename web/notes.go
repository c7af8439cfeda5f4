package web

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/report"
)

// saveText takes one edit of the notes, or of the caption of the pin that the
// path names. It answers with the text as it now is, and as the report shows it.
func (s *Server) saveText(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	text, err := report.EditText(ctx, fit, param(c, "pin"), formText(c, "was"), formText(c, "text"))
	if err != nil {
		return err
	}
	var html strings.Builder
	if err := report.Markdown(text).Render(ctx, &html); err != nil {
		return err
	}
	return c.JSON(http.StatusOK, map[string]string{"text": text, "html": html.String()})
}
