package console

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes asks a Windows console to read escape sequences, which it otherwise prints.
func enableEscapes(terminal any) bool {
	handle := windows.Handle(terminal.(*os.File).Fd())
	var mode uint32
	return windows.GetConsoleMode(handle, &mode) == nil &&
		windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
