package stack

import (
	"bytes"
	"embed"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"text/template"
)

//go:embed etc
var etc embed.FS

// settings are what the templates under etc can refer to.
type settings struct {
	Dir, Host               string
	Port                    int
	S3Endpoint, Region, Key string
	MetastoreURI            string
	ForbiddenBucket         string
	// Home is the folder of the service's installation, where it needs to know that.
	Home string
}

func (s *Stack) settings(service service, dir string) settings {
	return settings{
		Dir:             dir,
		Host:            loopback,
		Port:            s.ports[service.name()],
		S3Endpoint:      s.awsEndpoint(),
		Region:          region,
		Key:             rootKey,
		MetastoreURI:    s.metastoreURI(MainMetastore),
		ForbiddenBucket: ForbiddenBucket,
	}
}

// write fills in the templates under etc/NAME, and saves them in the folder etc of the service's working folder.
func (values settings) write(name string) error {
	root := path.Join("etc", name)
	return fs.WalkDir(etc, root, func(source string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(values.Dir, "etc", strings.TrimPrefix(source, root))
		if entry.IsDir() {
			return os.MkdirAll(target, 0o755)
		}
		parsed, err := template.ParseFS(etc, source)
		if err != nil {
			return err
		}
		var filled bytes.Buffer
		if err := parsed.Execute(&filled, values); err != nil {
			return err
		}
		return os.WriteFile(target, filled.Bytes(), 0o644)
	})
}
