package store

import "golang.org/x/sys/windows"

func freeSpace(folder string) (bytes int64, known bool) {
	var free uint64
	name, err := windows.UTF16PtrFromString(folder)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return int64(free), err == nil
}
