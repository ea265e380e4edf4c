import { AWS_UPDATES } from './update-table-aws.ts';
import { AZURE_UPDATES, GOOGLE_UPDATES } from './update-table-google-azure.ts';
import type { UpdateTable } from './update-behaviours.ts';

/**
 * What an update in place does, by resource type and attribute. What this table lacks is unknown.
 * Tags, labels and descriptions are left out, since they are harmless on every type of these providers.
 */
export const UPDATES: UpdateTable = {
  // Only the state changes: provisioners run on creation and destruction alone.
  terraform_data: { setting: 'input output' },
  // These change what a later apply or destroy may do, and nothing now.
  'aws_* google_* azurerm_*': {
    setting: `timeouts force_destroy force_delete skip_destroy skip_final_snapshot final_snapshot_identifier
      apply_immediately allow_major_version_upgrade deletion_protection deletion_protection_enabled
      enable_deletion_protection deletion_policy allow_stopping_for_update`,
  },
  ...AWS_UPDATES,
  ...GOOGLE_UPDATES,
  ...AZURE_UPDATES,
};
