# always_run, because a commit that only deletes files hands a hook no file name.
# verbose, because warnings and waivers must be seen when the hook passes.
- id: contracts
  name: contracts
  description: Every rule, in one process.
  entry: contracts
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: changelog-breadcrumb
  name: changelog breadcrumb
  description: A source change needs a changelog entry, and no old entry may be lost.
  entry: changelog-breadcrumb
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: no-mirror-edits
  name: no mirror edits
  description: Generated mirrors are not edited by hand and follow their source.
  entry: no-mirror-edits
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: role-sessions
  name: role sessions
  description: A spec declares its roles, and its verifier is not the author's session.
  entry: role-sessions
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: contract-registry
  name: contract registry
  description: Registries match their schema, with unique keys and known references.
  entry: contract-registry
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: context-boundary
  name: context boundary
  description: Runtime artifacts and paths outside the repository stay out of it.
  entry: context-boundary
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: context-contract
  name: context contract
  description: Context packs follow Context Contract v2.
  entry: context-contract
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
