package workspace

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/mixwell/mixwell/fitcore"
)

const readerTokenSetting = "reader-token"

// ReaderToken returns the secret with which every server of the workspace admits readers, or "" if there is none.
func (ws *Workspace) ReaderToken(ctx context.Context) (string, error) {
	token, err := ws.store.Setting(ctx, readerTokenSetting)
	if errors.Is(err, fitcore.ErrNotFound) {
		return "", nil
	}
	return token, err
}

// AdmitReaders makes a reader token, unless there is one.
func (ws *Workspace) AdmitReaders(ctx context.Context) error {
	return ws.store.AddSetting(ctx, readerTokenSetting, rand.Text())
}

// RevokeReaders ends the reader token for good.
func (ws *Workspace) RevokeReaders(ctx context.Context) error {
	return ws.store.RemoveSetting(ctx, readerTokenSetting)
}
