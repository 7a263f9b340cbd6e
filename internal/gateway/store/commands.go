package store

import "context"

// CommandsPlace returns the place under which a connection's commands are sealed. No connection has it as a name.
func CommandsPlace(connection string) string { return "commands of " + connection }

// SealedCommands returns those that a connection was added with, or [ErrNotFound].
func (s *Store) SealedCommands(ctx context.Context, connection string) ([]byte, error) {
	return one(ctx, s, scanValue[[]byte], "SELECT sealed FROM sealed_commands WHERE place = $1", CommandsPlace(connection))
}

// setCommands replaces a connection's sealed commands, or with nil removes them.
func (t *tx) setCommands(connection string, sealed []byte) {
	t.exec("DELETE FROM sealed_commands WHERE place = $1", CommandsPlace(connection))
	if sealed != nil {
		t.exec("INSERT INTO sealed_commands VALUES ($1, $2)", CommandsPlace(connection), sealed)
	}
}
