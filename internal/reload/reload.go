// Package reload tells when files should be read again: after they change, and on SIGHUP.
package reload

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

// settle lets an editor or a deployment finish writing before anything is read.
const settle = 250 * time.Millisecond

// Watcher follows files and folders, and SIGHUP.
type Watcher struct {
	paths   []string
	log     *slog.Logger
	files   *fsnotify.Watcher
	hangups chan os.Signal
	seen    string
}

// New starts to follow paths, which are files or folders; empty ones are ignored. Nothing that happens after it
// returns is missed, so call it before the first read. The caller must then call Run.
//
// If the system cannot watch files, that is logged and SIGHUP still works.
func New(log *slog.Logger, paths ...string) *Watcher {
	w := &Watcher{log: log, hangups: make(chan os.Signal, 1)}
	for _, path := range paths {
		if path != "" {
			w.paths = append(w.paths, filepath.Clean(path))
		}
	}
	signal.Notify(w.hangups, syscall.SIGHUP)
	var err error
	if w.files, err = fsnotify.NewWatcher(); err != nil {
		log.Warn("cannot watch files; send SIGHUP to reload", "error", err)
	}
	w.seen = w.survey()
	return w
}

// Run calls reload after each change or SIGHUP, one call at a time, until ctx ends.
// SIGHUP stays caught afterwards, since it would otherwise kill a process that is still draining.
func (w *Watcher) Run(ctx context.Context, reload func()) {
	var events <-chan fsnotify.Event
	var errs <-chan error
	if w.files != nil {
		defer func() { _ = w.files.Close() }()
		events, errs = w.files.Events, w.files.Errors
	}
	// Events only prompt a survey: most are about a neighbour, and a busy one must not put a reload off for ever.
	var due <-chan time.Time
	pending := w.seen
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.hangups:
			w.seen = w.survey()
			reload()
			continue
		case <-events:
		case err := <-errs:
			w.log.Warn("file events may have been lost", "error", err)
		case <-due:
			due = nil
			state := w.survey()
			if state == pending {
				if state != w.seen {
					w.seen = state
					reload()
				}
				continue
			}
			pending = state // Still changing: look again.
		}
		if due == nil {
			due = time.After(settle)
		}
	}
}

// survey describes the paths as they are now, and watches every folder in which a change to them could show.
// Watches are renewed each time because a swapped link or folder leaves the old ones on the old files.
func (w *Watcher) survey() string {
	var state []byte
	folders, links := map[string]bool{}, map[string]bool{}
	for _, path := range w.paths {
		files := []string{path}
		entries, _ := os.ReadDir(path) // A file or a missing folder has none.
		for _, entry := range entries {
			if entry.Name()[0] != '.' {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
		for _, file := range files {
			findLinks(file, links)
			folders[nearestFolder(file)] = true
			target := resolved(file)
			info, err := os.Stat(target)
			switch {
			case err != nil:
			case !info.IsDir():
				folders[filepath.Dir(target)] = true
				state = fmt.Appendln(state, file, target, info.Size(), info.Mode(), info.ModTime().UnixNano())
			case file == path:
				folders[target] = true
			}
		}
	}
	for link := range links {
		folders[filepath.Dir(link)] = true // Deployments swap such links.
	}
	w.watch(folders)
	return string(state)
}

func (w *Watcher) watch(folders map[string]bool) {
	if w.files == nil {
		return
	}
	for _, folder := range w.files.WatchList() {
		if !folders[folder] {
			_ = w.files.Remove(folder) // It may be gone already.
		}
	}
	for folder := range folders {
		if err := w.files.Add(folder); err != nil {
			w.log.Warn("cannot watch a folder; send SIGHUP to reload", "folder", folder, "error", err)
		}
	}
}

// findLinks adds every symbolic link on the way to path, and on the way to their targets.
func findLinks(path string, links map[string]bool) {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		target, err := os.Readlink(path)
		if err != nil {
			continue
		}
		folder := resolved(filepath.Dir(path))
		if !filepath.IsAbs(target) {
			target = filepath.Join(folder, target)
		}
		if link := filepath.Join(folder, filepath.Base(path)); !links[link] {
			links[link] = true
			findLinks(target, links)
		}
	}
}

// nearestFolder is the one that holds path or, while that is missing, the one in which it will come back.
func nearestFolder(path string) string {
	for {
		path = filepath.Dir(path)
		if folder, err := filepath.EvalSymlinks(path); err == nil {
			return folder
		} else if path == filepath.Dir(path) {
			return path
		}
	}
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
