package interp

// showComponent chooses a component's display mode, and shows it for one frame. It reports whether the
// next frame may differ. A component that is ecs.Latest never gets here: [EntityInterp.Bind] leaves it out.
//
// A mode's show method sets c.raw, passes any jump in that to c.absorbJump, and calls c.fade, setShown, c.write and c.constrain.
// Once it shows the newest sample it may call restoreNewest instead of the last two, and return false.
func (ip *Interpolator) showComponent(e *EntityInterp, c *componentInterp) (active bool) {
	switch unchanging := e.upcomingChanges&c.laneMask == 0; {
	case c.runsLocally: // predicted, or written or simulated by this client
		return ip.showLocal(e, c)
	case e.count == 0: // the modes below need a sample
		return false
	case c.ShowsNewest: // systems.Smooth, Extrapolate, Chase and Throttle
		active = ip.showNewest(e, c)
	case !unchanging || !c.atRest: // the default
		active = ip.showInterpolated(e, c, unchanging)
	}
	if c.overwritten {
		ip.markOverwritten(e)
	}
	return active
}

// showInterpolated shows the timeline at the render tick, which lies between the entity's current sample and the next.
// Unchanging says that no later sample changes the component.
func (ip *Interpolator) showInterpolated(e *EntityInterp, c *componentInterp, unchanging bool) (active bool) {
	if c.intervalStale {
		c.intervalValid = ip.load(&c.interval, &e.timeline, e.current, c.ComponentSpec)
		c.intervalStale = false
	}
	if !c.intervalValid {
		return false
	}
	fraction := ip.evaluate(&c.interval, &e.timeline, c.ComponentSpec, ip.renderTickOf(e), c.raw)
	value := c.ValueIn(e.entry)
	if c.hasDiscrete && (!unchanging || c.overwritten) { // otherwise the world has them already
		c.startMember.Schema.Apply(ip.env, value, c.startMember.RowIn(e.ring[c.start].Row))
	}
	if ip.runCustomBlends(&c.interval, &e.timeline, c.ComponentSpec, fraction, value) {
		c.raw.readBlended(c.ComponentSpec, value)
	}
	guessing := len(c.Seats) > 0 && ip.extrapolateCarrier(e, c)
	c.fade(ip.frame.Seconds)
	ip.setShown(e, c)
	c.atRest = unchanging && !guessing && c.showsRaw() && c.Constrain == nil
	if c.atRest {
		ip.restoreNewest(e, c)
		return false
	}
	c.write(e, value)
	c.constrain(e, value)
	return true
}
