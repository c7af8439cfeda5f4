package web

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/storage/store"
	"github.com/mixwell/mixwell/templates"
)

// showDamage answers a browser whose request met damage, with the button that
// mends it if there is one.
func (s *Server) showDamage(c echo.Context, err error, message string) error {
	retryPath := ""
	if damage, ok := errors.AsType[*store.Damage](err); ok && damage.Recomputable() {
		info, err := s.ws.Info(c.Request().Context(), damage.Fit)
		if err == nil && (&fitcore.Fit{Info: info}).CanRerun() {
			retryPath = templates.FitPath(info.Ref(), "/retry")
		}
	}
	page := templates.DamagePage
	if fromHtmx(c) && c.Request().Header.Get("HX-Target") != "page" {
		page = templates.Damage
	}
	return renderStatus(c, http.StatusInternalServerError, page(message, retryPath))
}
