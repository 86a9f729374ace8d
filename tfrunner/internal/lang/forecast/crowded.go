package forecast

// Crowds reports whether a site has, or may have, more instances than are looked at.
func (f *Forecast) Crowds(site *Site) bool {
	return len(f.instancesOf(site)) > maxInstances || f.Reaches(site) == Maybe
}
