from coherency_hooks.cli import main

raise SystemExit(main())
