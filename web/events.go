package web

import (
	"context"
	"encoding/json"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
)

// Event is a piece of news for a script: a line of standard error under --progress json,
// or the data of a server-sent event.
type Event struct {
	Kind string `json:"event" enum:"progress,fit,message,note,warning,error"`
	// Progress and Fraction are set while a fit runs, and Fit once it has ended.
	Progress *fitcore.Progress `json:"progress,omitempty"`
	Fraction *float64          `json:"fraction,omitempty"`
	Fit      *fitcore.Info     `json:"fit,omitempty"`
	Message  string            `json:"message,omitempty"`
	Code     Code              `json:"code,omitempty"`
}

// ProgressEvent says how far the chains have come.
func ProgressEvent(p fitcore.Progress) Event {
	return Event{Kind: "progress", Progress: &p, Fraction: new(p.Fraction())}
}

// streamEvents sends a fit's progress, and then the fit as it ended.
func (s *Server) streamEvents(c echo.Context) error {
	ctx, stop := context.WithCancel(c.Request().Context())
	defer stop()
	info, err := s.ws.Info(ctx, param(c, "fit"))
	if err != nil {
		return err
	}
	beginStream(c.Response())
	send := func(event Event) {
		data, err := json.Marshal(event)
		if err != nil || sendEvent(c.Response(), event.Kind, string(data)) != nil {
			stop()
		}
	}
	info, err = s.ws.Watch(ctx, info.Ref(), func(info fitcore.Info) { send(ProgressEvent(info.Progress)) })
	if err != nil {
		_, message := explain(err)
		send(Event{Kind: "error", Message: message, Code: codeOf(err)})
		return nil
	}
	send(Event{Kind: "fit", Fit: &info})
	return nil
}
