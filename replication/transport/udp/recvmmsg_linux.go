package udp

import (
	"encoding/binary"
	"net"
	"net/netip"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A batchReader calls recvmmsg itself, since x/net allocates an address for every datagram.
type batchReader struct {
	raw      syscall.RawConn
	pktinfo  pktinfo
	callback func(fd uintptr) (done bool) // r.recvmmsg, stored so that no read allocates a closure

	headers  [datagramsPerCall]mmsghdr
	buffers  [datagramsPerCall]readBuffer
	received [datagramsPerCall]packet
	zones    map[uint32]string // interface names by index
	count    int               // with errno, the result of the last system call
	errno    syscall.Errno
}

// mmsghdr is the kernel's struct of that name.
type mmsghdr struct {
	unix.Msghdr
	length uint32
}

// A readBuffer is the memory that one header points to.
type readBuffer struct {
	name          [unix.SizeofSockaddrInet6]byte
	vector        unix.Iovec
	data, control []byte
}

func newBatchReader(c *net.UDPConn, mtu int, info pktinfo) *batchReader {
	raw, _ := c.SyscallConn() // fails only for a nil connection
	r := &batchReader{raw: raw, pktinfo: info, zones: map[uint32]string{}}
	r.callback = r.recvmmsg
	for i := range r.buffers {
		s := &r.buffers[i]
		s.data, s.control = make([]byte, mtu), make([]byte, len(info.blank))
		s.vector.Base = &s.data[0]
		s.vector.SetLen(mtu)
		r.headers[i].Msghdr = unix.Msghdr{Name: &s.name[0], Iov: &s.vector, Iovlen: 1, Control: unsafe.SliceData(s.control)}
	}
	return r
}

func (r *batchReader) read() ([]packet, error) {
	for i := range r.headers {
		r.headers[i].Namelen = unix.SizeofSockaddrInet6
		r.headers[i].SetControllen(len(r.pktinfo.blank))
	}
	if err := r.raw.Read(r.callback); err != nil {
		return nil, err
	}
	if r.errno != 0 {
		return nil, r.errno
	}
	for i := range r.count {
		h, s := &r.headers[i], &r.buffers[i]
		r.received[i] = packet{route{r.remoteAddr(s), r.pktinfo.parse(s.control[:h.Controllen])}, s.data[:h.length]}
	}
	return r.received[:r.count], nil
}

func (r *batchReader) recvmmsg(fd uintptr) (done bool) {
	n, _, errno := unix.Syscall6(unix.SYS_RECVMMSG, fd, uintptr(unsafe.Pointer(&r.headers[0])), datagramsPerCall, 0, 0, 0)
	r.count, r.errno = int(n), errno
	return errno != unix.EAGAIN
}

// remoteAddr parses a sockaddr_in or a sockaddr_in6.
func (r *batchReader) remoteAddr(s *readBuffer) netip.AddrPort {
	port := binary.BigEndian.Uint16(s.name[2:])
	if binary.NativeEndian.Uint16(s.name[:]) == unix.AF_INET {
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(s.name[4:])), port)
	}
	ip := netip.AddrFrom16([16]byte(s.name[8:])).Unmap()
	if scope := binary.NativeEndian.Uint32(s.name[24:]); scope != 0 {
		ip = ip.WithZone(r.zone(scope))
	}
	return netip.AddrPortFrom(ip, port)
}

// zone returns an interface's name. With a numeric zone, x/net would list all interfaces for each datagram that it sends.
func (r *batchReader) zone(index uint32) string {
	if r.zones[index] == "" {
		r.zones[index] = strconv.FormatUint(uint64(index), 10)
		if iface, err := net.InterfaceByIndex(int(index)); err == nil {
			r.zones[index] = iface.Name
		}
	}
	return r.zones[index]
}
