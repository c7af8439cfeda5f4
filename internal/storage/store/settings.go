package store

import "context"

// Setting returns a value that belongs to the whole workspace, or ErrNotFound.
func (s *Store) Setting(ctx context.Context, name string) (string, error) {
	return only(s.Strings(ctx, `SELECT value FROM settings WHERE name = $1`, name))
}

// AddSetting gives a setting a value, unless it has one.
func (s *Store) AddSetting(ctx context.Context, name, value string) error {
	return execute(ctx, s.db, `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING`, name, value)
}

// RemoveSetting deletes a setting if it exists.
func (s *Store) RemoveSetting(ctx context.Context, name string) error {
	return execute(ctx, s.db, `DELETE FROM settings WHERE name = $1`, name)
}
