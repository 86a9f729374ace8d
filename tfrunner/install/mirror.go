package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"
)

const (
	downloadTimeout = 15 * time.Minute
	attempts        = 3
)

// A mirror is a site that offers signed releases.
type mirror struct {
	url, key string
	client   *http.Client
	logger   *slog.Logger
}

func newMirror(o Options) (mirror, error) {
	site, err := url.Parse(cmp.Or(o.Mirror, os.Getenv("TFRUNNER_MIRROR"), "https://releases.hashicorp.com"))
	if err != nil || site.Scheme != "http" && site.Scheme != "https" {
		return mirror{}, errors.New("the mirror must be a URL that starts with http:// or https://")
	}
	// hc-install quotes the URL in its errors, so the password travels apart from it.
	client := &http.Client{Transport: transport{host: site.Host, user: site.User}}
	site.User = nil
	m := mirror{strings.TrimRight(site.String(), "/"), o.PublicKey, client, cmp.Or(o.Logger, slog.New(slog.DiscardHandler))}

	if file := os.Getenv("TFRUNNER_PUBLIC_KEY_FILE"); m.key == "" && file != "" {
		key, err := os.ReadFile(file)
		if err != nil {
			return mirror{}, fmt.Errorf("TFRUNNER_PUBLIC_KEY_FILE: %w", err)
		}
		if m.key = string(key); m.key == "" {
			return mirror{}, fmt.Errorf("TFRUNNER_PUBLIC_KEY_FILE: %s is empty", file)
		}
	}
	return m, nil
}

// choose returns the release to download.
func (m mirror) choose(ctx context.Context, want versionRequest) (*version.Version, error) {
	if want.exact != nil {
		return want.exact, nil
	}
	sources, err := (&releases.Versions{Product: product.Terraform, ApiBaseURL: m.url, HTTPClient: m.client}).List(ctx)
	if err != nil {
		return nil, err
	}
	var offered []*version.Version
	for _, s := range sources {
		offered = append(offered, s.(*releases.ExactVersion).Version)
	}
	if v := want.newest(offered); v != nil {
		return v, nil
	}
	return nil, fmt.Errorf("%s has no such release from %s on", m.url, oldest)
}

// download unpacks the verified release into dir and returns the binary's path.
// It starts again if the transfer breaks off.
func (m mirror) download(ctx context.Context, v *version.Version, dir string) (path string, err error) {
	m.logger.InfoContext(ctx, "downloading Terraform", "version", v.String(), "from", m.url)
	release := &releases.ExactVersion{
		Product: product.Terraform, Version: v, InstallDir: dir, Timeout: downloadTimeout,
		ApiBaseURL: m.url, ArmoredPublicKey: m.key, HTTPClient: m.client,
	}
	for range attempts {
		var lost lostError
		release.SetLogger(log.New(&lost, "", 0))
		path, err = release.Install(ctx)
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		if err = cmp.Or(lost.err, err); !errors.Is(err, errCut) {
			break
		}
	}
	return path, err
}

var errCut = errors.New("the download broke off")

// lostError recovers from hc-install's log the failures that it drops from its result.
type lostError struct{ err error }

func (l *lostError) Write(p []byte) (int, error) {
	line := strings.TrimSpace(string(p))
	if strings.HasPrefix(line, "checksum does not match") {
		l.err = fmt.Errorf("the archive is not the one that was signed: %s", line)
	} else if cause, ok := strings.CutPrefix(line, "failed to calculate hash of "); ok {
		l.err = fmt.Errorf("%w: %s", errCut, cause)
	}
	return len(p), nil
}

// transport adds the mirror's credentials to requests for its own host.
type transport struct {
	host string
	user *url.Userinfo
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Close = true // no idle connection stays behind in the caller's process
	if t.user != nil && req.URL.Host == t.host {
		password, _ := t.user.Password()
		req.SetBasicAuth(t.user.Username(), password)
	}
	return http.DefaultTransport.RoundTrip(req)
}
