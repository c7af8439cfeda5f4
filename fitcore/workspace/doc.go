// Package workspace keeps fits under names, in a folder or in PostgreSQL, where the mixwell
// command and the app find them too. It also holds the queue and its workers, the bin,
// uploads, imports, bundles and backups.
//
// [Open] a [Workspace], and call [Workspace.Fit] or [Workspace.Get] for a [fitcore.Fit].
package workspace
