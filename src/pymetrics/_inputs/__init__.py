"""From whatever the caller has to arrays the kernel can read, or to a clear error."""
