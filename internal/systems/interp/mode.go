package interp

// showComponent chooses a component's display mode, and shows it for one frame. It reports whether the
// next frame may differ. A component that is ecs.Latest never gets here: [EntityInterp.Bind] leaves it out.
//
// A mode's show method sets c.raw, passes any jump in that to c.absorbJump, and calls c.fade, c.write and
// c.constrain. Once it has reached the newest sample it may call comeToRest instead of the last two, and return false.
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

// comeToRest shows the newest sample's own value, which the raw value must have reached.
func (ip *Interpolator) comeToRest(e *EntityInterp, c *componentInterp) {
	copy(c.shown, c.raw)
	c.shownValid = true
	ip.restoreNewest(e, c)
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
	if c.fadeFromShown && c.sourceChanged {
		// It falls back from the predicted tick to the render tick. It must lose that time
		// more slowly than time passes, or it would be seen to move backwards.
		c.minHalfLife = 0.8 * (ip.frame.PredictedTick - ip.frame.RenderTick) / float64(ip.plan.TickRate)
	}
	fraction := ip.evaluate(&c.interval, &e.timeline, c.ComponentSpec, ip.renderTickOf(e), c.raw)
	c.fade(ip.frame.Seconds)
	c.atRest = unchanging && c.fadeLeft <= 0 && c.Constrain == nil
	if c.atRest {
		ip.comeToRest(e, c)
		return false
	}
	value := c.ValueIn(e.entry)
	if c.hasDiscrete {
		c.startMember.Schema.Apply(ip.env, value, c.startMember.RowIn(e.ring[c.start].Row))
	}
	c.write(e, value)
	ip.runCustomBlends(&c.interval, &e.timeline, c.ComponentSpec, fraction, value)
	c.constrain(e, value)
	return true
}
