package store

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
)

// ErrBadBackup is the error of a backup, or a part of one, that cannot be read.
var ErrBadBackup = errors.New("the backup is damaged")

func badBackup(cause error) error { return fmt.Errorf("%w: %w", ErrBadBackup, cause) }

// Backup is an open backup.
type Backup struct {
	manifest
	archive *zip.Reader
}

// OpenBackup reads the list of what a backup holds.
func OpenBackup(file *io.SectionReader) (*Backup, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, fmt.Errorf("it is not a backup, or is damaged or incomplete: %w", err)
	}
	b := &Backup{archive: archive}
	content, err := b.value(backupManifest)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("it is not a backup; `mixwell import` takes bundles")
	}
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(content, &b.manifest)
	if b.Format > backupFormat {
		return nil, fmt.Errorf("it was %w (format %d; this one reads up to %d): upgrade mixwell to restore it", ErrTooNew, b.Format, backupFormat)
	}
	if err != nil {
		return nil, badBackup(err)
	}
	return b, nil
}

// value reads a part whole, and so checks it.
func (b *Backup) value(part string) ([]byte, error) {
	member, err := b.archive.Open(part)
	if err != nil {
		return nil, badBackup(err)
	}
	defer member.Close()
	content, err := io.ReadAll(io.LimitReader(member, mostValueSize))
	if err != nil {
		return nil, badBackup(err)
	}
	return content, nil
}

// RestoreUploads adds the uploads of a backup.
func (s *Store) RestoreUploads(ctx context.Context, b *Backup) error {
	var failures []error
	for _, u := range b.Uploads {
		content, err := b.value(u.Part)
		if err == nil {
			_, err = s.putUpload(ctx, u.Name, content, u.Created)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("upload %q: %w", u.Name, err))
		}
	}
	return errors.Join(failures...)
}

// RestoreFit adds a fit of a backup, whole or not at all. It goes where it was,
// to the list or the bin, and keeps its ID unless it takes the place of a listed
// fit of the same name, which then goes to the bin.
func (s *Store) RestoreFit(ctx context.Context, b *Backup, f SavedFit, replace bool) error {
	if !isID(f.ID) || !slices.Contains([]Status{Done, Failed, Cancelled, Interrupted}, f.Status) {
		return badBackup(fmt.Errorf("no fit has the ID %q and the status %q", f.ID, f.Status))
	}
	if replace {
		f.ID = newID()
	}
	if err := s.stage(ctx, Fit{ID: f.ID, Created: f.Created, Info: f.Info}, nil); err != nil {
		return err
	}
	err := s.load(ctx, b, f)
	if err == nil && f.Deleted != 0 {
		err = s.change(ctx, `UPDATE fits SET shelf = 'bin', name = $1, deleted = $2 WHERE id = $3`, f.Name, f.Deleted, f.ID)
	} else if err == nil {
		err = s.Publish(ctx, f.ID, f.Name, replace)
	}
	if err != nil {
		return errors.Join(err, s.Purge(context.WithoutCancel(ctx), f.ID))
	}
	return nil
}

// load fills a staged fit, as a run of it would.
func (s *Store) load(ctx context.Context, b *Backup, f SavedFit) error {
	run, err := s.Begin(ctx, f.ID)
	if err != nil {
		return err
	}
	err = run.loadEntries(ctx, b, f.Entries)
	if err == nil && len(f.Tiles) > 0 {
		err = run.loadDraws(ctx, b, f.savedParts)
	}
	if err != nil {
		f.Status = Failed
	}
	return errors.Join(err, run.Finish(context.WithoutCancel(ctx), f.Status, f.Info, f.Progress))
}

func (r *Run) loadEntries(ctx context.Context, b *Backup, entries []savedEntry) error {
	for _, e := range entries {
		if !slices.Contains([]Kind{Input, Output, Attachment}, e.Kind) {
			return badBackup(fmt.Errorf("no entry has the kind %q", e.Kind))
		}
		value, err := b.value(e.Part)
		if err == nil {
			err = r.Put(ctx, Entry{e.Kind, e.Name, value})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) loadDraws(ctx context.Context, b *Backup, parts savedParts) error {
	member, err := b.archive.Open(parts.Draws)
	if err != nil {
		return badBackup(err)
	}
	defer member.Close()
	var content []byte
	soFar := map[Phase]*Tiles{Sampling: {}, Warmup: {}}
	for _, saved := range parts.Tiles {
		t := tile{chain: saved.Chain, firstDraw: saved.FirstDraw, height: saved.Height, width: saved.Width}
		if soFar[saved.Phase] == nil || !soFar[saved.Phase].extend(t) {
			return badBackup(errors.New("its draws are out of order"))
		}
		size := t.height * t.width * valueSize
		content = slices.Grow(content[:0], size)[:size]
		if _, err := io.ReadFull(member, content); err != nil {
			return badBackup(err)
		}
		err := r.writeTile(ctx, saved.Phase, t, func(w io.Writer) error {
			_, err := w.Write(content)
			return errors.Join(err, ctx.Err())
		})
		if err != nil {
			return err
		}
	}
	// The checksum of a part is tested at its end.
	if _, err := io.Copy(io.Discard, member); err != nil {
		return badBackup(err)
	}
	return nil
}
