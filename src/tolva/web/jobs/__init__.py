"""Work that outlives a request: kept on disk, queued, and run in other processes."""
