package initcache

func changeTime(string) int64 { return 0 }
