package tangram

// BaseURL returns where the binding with the given key is called, or "" if no server is known. It holds no credential.
func (c *Client) BaseURL(key string) string {
	e, err := c.table.entry(key)
	if err != nil {
		return ""
	}
	base, err := chooseEndpoint(operation{&c.config, c.table, e}, false)
	if err != nil {
		return ""
	}
	return base.origin + base.path
}
