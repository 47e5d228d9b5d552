from contract_hooks.cli import main

raise SystemExit(main())
