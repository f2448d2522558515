"""Finding a subject's pages from its address: by links, declared feeds and its sitemap."""
