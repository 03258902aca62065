# Replaces DSH's fs and sandbox providers, and adds the main plugin.
- { id: fs-sandbox, disabled: true }
- { id: sandbox, disabled: true }
- insert:
    - { id: mrw-fs, name: mrw-dsh/fs }
    - { id: mrw-sandbox, name: mrw-dsh/sandbox }
    - { id: mrw, name: mrw-dsh }
