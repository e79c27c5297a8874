// Command outside checks a memvouch export with Go's sumdb/note and sumdb/tlog alone.
//
//	outside FOLDER KEY export
//	outside FOLDER KEY consistency OLD_SIZE [HASH...]
//	outside FOLDER KEY receipt FILE
package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

const height = 8

func require(ok bool, what string, detail any) {
	if !ok {
		fmt.Fprintf(os.Stderr, "%s: %v\n", what, detail)
		os.Exit(1)
	}
}

func check(what string, err error) { require(err == nil, what, err) }

// openCheckpoint splits the lines itself: tlog.ParseTree accepts only Go's own origin.
func openCheckpoint(data []byte, key note.Verifier) tlog.Tree {
	signed, err := note.Open(data, note.VerifierList(key))
	check("checkpoint", err)
	lines := strings.Split(signed.Text, "\n")
	require(len(lines) >= 4 && lines[0] == key.Name(), "checkpoint", "wrong origin")
	size, err := strconv.ParseInt(lines[1], 10, 64)
	check("checkpoint", err)
	root, err := tlog.ParseHash(lines[2])
	check("checkpoint", err)
	return tlog.Tree{N: size, Hash: root}
}

// readTile maps Go's tile/8/L/N and tile/8/data/N to C2SP's tile/L/N and tile/entries/N.
func readTile(folder string, tile tlog.Tile) []byte {
	path := strings.Replace(tile.Path(), "tile/8/", "tile/", 1)
	data, err := os.ReadFile(filepath.Join(folder, strings.Replace(path, "data", "entries", 1)))
	check("tile", err)
	return data
}

type store []tlog.Hash

func (s store) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		hashes[i] = s[index]
	}
	return hashes, nil
}

func (s store) root(size int64) tlog.Hash {
	root, err := tlog.TreeHash(size, s)
	check("root", err)
	return root
}

// rebuild hashes the entries themselves, since tlog.TileHashReader can miss a corrupt tile.
func rebuild(folder string, size int64) (hashes store) {
	for index := int64(0); index < size; {
		tile := tlog.Tile{H: height, L: -1, N: index >> height, W: 1 << height}
		if size-index < int64(tile.W) {
			tile.W = int(size - index)
		}
		bundle := readTile(folder, tile)
		for n := 0; n < tile.W; n++ {
			require(len(bundle) >= 2, "bundle", "cut short")
			end := 2 + int(binary.BigEndian.Uint16(bundle))
			require(len(bundle) >= end, "bundle", "cut short")
			added, err := tlog.StoredHashes(index, bundle[2:end], hashes)
			check("bundle", err)
			hashes, bundle, index = append(hashes, added...), bundle[end:], index+1
		}
		require(len(bundle) == 0, "bundle", "bytes after the last entry")
	}
	return hashes
}

func checkTiles(folder string, size int64, hashes store) {
	for level := 0; size>>(height*level) > 0; level++ {
		count := size >> (height * level)
		for start := int64(0); start < count; start += 1 << height {
			tile := tlog.Tile{H: height, L: level, N: start >> height, W: 1 << height}
			if count-start < int64(tile.W) {
				tile.W = int(count - start)
			}
			expected, err := tlog.ReadTileData(tile, hashes)
			check("tile", err)
			require(bytes.Equal(expected, readTile(folder, tile)), "tile", tile.Path())
		}
	}
}

func checkConsistency(tree tlog.Tree, hashes store, args []string) {
	old, err := strconv.ParseInt(args[0], 10, 64)
	check("consistency", err)
	var proof tlog.TreeProof
	for _, text := range args[1:] {
		hash, err := tlog.ParseHash(text)
		check("consistency", err)
		proof = append(proof, hash)
	}
	check("consistency", tlog.CheckTree(proof, tree.N, tree.Hash, old, hashes.root(old)))
}

func checkReceipt(path string, key note.Verifier, size int64, hashes store) {
	var receipt struct {
		Checkpoint string
		Entries    []struct {
			Index int64
			Entry string
			Proof tlog.RecordProof
		}
	}
	data, err := os.ReadFile(path)
	check("receipt", err)
	check("receipt", json.Unmarshal(data, &receipt))
	require(len(receipt.Entries) > 0, "receipt", "no entries")
	tree := openCheckpoint([]byte(receipt.Checkpoint), key)
	require(tree.N > size || hashes.root(tree.N) == tree.Hash, "receipt", "from another history")
	for _, item := range receipt.Entries {
		leaf := tlog.RecordHash([]byte(item.Entry))
		check("inclusion", tlog.CheckRecord(item.Proof, tree.N, tree.Hash, item.Index, leaf))
	}
}

func main() {
	folder, command, args := os.Args[1], os.Args[3], os.Args[4:]
	key, err := note.NewVerifier(os.Args[2])
	check("key", err)
	data, err := os.ReadFile(filepath.Join(folder, "checkpoint"))
	check("checkpoint", err)
	tree := openCheckpoint(data, key)
	hashes := rebuild(folder, tree.N)
	require(hashes.root(tree.N) == tree.Hash, "root", "the entries do not add up to it")
	switch command {
	case "export":
		checkTiles(folder, tree.N, hashes)
	case "consistency":
		checkConsistency(tree, hashes, args)
	case "receipt":
		checkReceipt(args[0], key, tree.N, hashes)
	default:
		require(false, "unknown command", command)
	}
	fmt.Println(tree.N)
}
