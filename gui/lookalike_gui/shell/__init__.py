"""The frame around the workspaces: header, menus, status and notices."""
