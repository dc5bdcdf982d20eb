// Package choice picks one of the grids of a file.
package choice

import (
	"fmt"
	"strings"
)

// mostListed is how many names an error lists.
const mostListed = 8

// Grid chooses by index, by name or by both. The zero Grid takes every grid.
type Grid struct {
	Index *int
	Name  *string

	passed int
	names  []string
}

// IsOne reports whether only one grid is wanted.
func (c *Grid) IsOne() bool { return c.Index != nil || c.Name != nil }

// Takes reports whether the next grid of the file is wanted.
func (c *Grid) Takes(index int, name string) bool {
	if (c.Index == nil || *c.Index == index) && (c.Name == nil || *c.Name == name) {
		return true
	}
	if c.passed++; c.passed <= mostListed {
		c.names = append(c.names, fmt.Sprintf("%d %.40q", index, name))
	}
	return false
}

// Missing returns the error for a file of which Takes took nothing.
func (c *Grid) Missing() error {
	wanted := "grid"
	if c.Index != nil {
		wanted += fmt.Sprintf(" %d", *c.Index)
	}
	if c.Name != nil {
		wanted += fmt.Sprintf(" named %.300q", *c.Name)
	}
	listed := strings.Join(c.names, ", ")
	if c.passed > mostListed {
		listed += fmt.Sprintf(" and %d more", c.passed-mostListed)
	}
	return fmt.Errorf("the file has no %s; choose from %s", wanted, listed)
}
