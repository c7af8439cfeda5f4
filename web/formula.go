package web

import (
	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/templates"
)

func (s *Server) showFormulaForm(c echo.Context) error { return render(c, templates.FormulaForm()) }
